// Package localstack runs LocalStack as a plain process on loopback, and deploys Sluice's real stacks to it.
package localstack

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// EnvURL names a running LocalStack for Start to use.
	EnvURL = "SLUICE_LOCALSTACK_URL"
	// Account is the AWS account that everything is created in.
	Account = "000000000000"
	// Region is the AWS region that everything is created in.
	Region = "us-east-1"

	// The first start compiles LocalStack's Python, perhaps beside a Go build.
	startTimeout = 3 * time.Minute
	stopTimeout  = 10 * time.Second
)

// Instance is a running LocalStack.
type Instance struct {
	// URL is the endpoint of every service.
	URL string
	// Dir holds localstack.log and logs/FUNCTION/. It is empty for an instance that Start did not start.
	Dir string

	project      project
	bootstrapped bool
	process      *os.Process
	stdin        io.Closer
	exited       chan struct{}
}

// Start installs and starts LocalStack, or uses the one that SLUICE_LOCALSTACK_URL names.
// The context bounds only the start. The instance runs until Stop, or until this process ends.
func Start(ctx context.Context) (*Instance, error) {
	project, err := findProject(ctx)
	if err != nil {
		return nil, err
	}
	in := &Instance{project: project}
	if running := os.Getenv(EnvURL); running != "" {
		if in.URL, err = loopbackURL(running); err != nil {
			return nil, err
		}
		if err := in.healthy(ctx); err != nil {
			return nil, fmt.Errorf("no LocalStack answers at %s=%s; unset it to start one: %w", EnvURL, running, err)
		}
		return in, nil
	}

	if err := project.installTools(ctx); err != nil {
		return nil, err
	}
	if err := in.launch(); err != nil {
		return nil, fmt.Errorf("start LocalStack: %w", err)
	}
	if err := in.awaitHealth(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("start LocalStack: %w\n%s", err, in.Logs()), in.Stop())
	}
	return in, nil
}

// loopbackURL refuses any other host: tests create and break things, and must never do so in an account.
func loopbackURL(raw string) (string, error) {
	if u, err := url.Parse(raw); err == nil && u.Scheme == "http" && u.User == nil {
		addr, _ := netip.ParseAddr(u.Hostname())
		if addr.IsLoopback() {
			return "http://" + u.Host, nil
		}
		if u.Hostname() == "localhost" {
			// With an address, S3 clients put the bucket in the path and not in the host name.
			return "http://" + strings.Replace(u.Host, "localhost", "127.0.0.1", 1), nil
		}
	}
	return "", fmt.Errorf("%s=%s: give a loopback address, such as http://127.0.0.1:4566", EnvURL, raw)
}

func (in *Instance) launch() error {
	address, err := freeAddress()
	if err != nil {
		return err
	}
	in.URL = "http://" + address
	if in.Dir, err = os.MkdirTemp("", "sluice-localstack-"); err != nil {
		return err
	}
	// LocalStack downloads kinesis-local unless it finds it here.
	kinesis := filepath.Join(in.Dir, "var/lib/localstack/lib/kinesis-local")
	if err := os.MkdirAll(kinesis, 0o700); err != nil {
		return err
	}
	if err := os.Symlink(filepath.Join(in.project.tools, "node"), filepath.Join(kinesis, "0.5.2")); err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(in.Dir, "localstack.log"))
	if err != nil {
		return err
	}
	defer log.Close()

	cmd := exec.Command(filepath.Join(in.project.tools, "python/bin/python"), "-m", "localstack.runtime.main") //nolint:gosec // the project's own tool
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = in.Dir, in.serverEnv(address), log, log
	// In a group of its own, Ctrl-C does not reach it and Stop can end all of it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if in.stdin, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	in.process, in.exited = cmd.Process, make(chan struct{})
	go func() {
		_ = cmd.Wait() // its log says more than its status
		close(in.exited)
	}()
	return nil
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// serverEnv is LocalStack's whole environment: it inherits no credentials, proxies or settings.
func (in *Instance) serverEnv(address string) []string {
	plugins := filepath.Join(in.project.root, "localstack/plugins")
	return []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + in.Dir,
		"TMP=" + in.Dir,
		"FILESYSTEM_ROOT=" + in.Dir,
		"OVERRIDE_IN_DOCKER=0",
		"SLUICE_FUNCTION_LOGS=" + filepath.Join(in.Dir, "logs"),

		"PYTHONPATH=" + plugins,
		"LAMBDA_RUNTIME_EXECUTOR=process",
		"PROVIDER_OVERRIDE_DYNAMODB=locked",

		// Listen on loopback only.
		"GATEWAY_SERVER=loopback",
		"GATEWAY_LISTEN=" + address,
		"LOCALSTACK_HOST=" + address,
		"DNS_ADDRESS=0",
		fmt.Sprintf("NODE_OPTIONS=--require %q", filepath.Join(plugins, "loopback.js")),

		// Call nothing outside.
		"DISABLE_EVENTS=1",
		"SKIP_SSL_CERT_DOWNLOAD=1",
		"API_ENDPOINT=" + in.URL + "/_sluice/nowhere",
		"ANALYTICS_API=" + in.URL + "/_sluice/nowhere",
		"AWS_EC2_METADATA_DISABLED=true",

		"SQS_ENDPOINT_STRATEGY=path",
		"SQS_DISABLE_CLOUDWATCH_METRICS=1",
		"KINESIS_LATENCY=0",
		"LAMBDA_EVENT_SOURCE_MAPPING_POLL_INTERVAL_SEC=0.03",
		"LAMBDA_EVENT_SOURCE_MAPPING_MAX_BACKOFF_ON_EMPTY_POLL_SEC=0.1",
		"KINESIS_MOCK_LOG_LEVEL=warn",
		"LS_LOG=warn",
		"CFN_VERBOSE_ERRORS=1",
	}
}

func (in *Instance) awaitHealth(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for in.healthy(ctx) != nil {
		select {
		case <-in.exited:
			return errors.New("it exited")
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
	return nil
}

func (in *Instance) healthy(ctx context.Context) error {
	_, err := in.get(ctx, "/_localstack/health")
	return err
}

// Invoke runs a scheduled function now, and waits for it.
func (in *Instance) Invoke(ctx context.Context, function string) error {
	_, err := in.call(ctx, http.MethodPost, "/2015-03-31/functions/"+url.PathEscape(function)+"/invocations", "{}")
	return err
}

func (in *Instance) get(ctx context.Context, path string) ([]byte, error) {
	return in.call(ctx, http.MethodGet, path, "")
}

func (in *Instance) call(ctx context.Context, method, path, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, in.URL+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	answer, err := io.ReadAll(reply.Body)
	if reply.StatusCode != http.StatusOK || reply.Header.Get("X-Amz-Function-Error") != "" {
		return nil, fmt.Errorf("%s %s: %s: %.500s", method, path, reply.Status, answer)
	}
	return answer, err
}

// Env points an AWS SDK, the AWS CLI or the CDK CLI at the instance, with dummy credentials. Each is NAME=value.
func (in *Instance) Env() []string {
	return []string{
		"AWS_ENDPOINT_URL=" + in.URL,
		"AWS_ENDPOINT_URL_S3=" + in.URL,
		"AWS_S3_FORCE_PATH_STYLE=true",
		"AWS_ACCESS_KEY_ID=test",
		"AWS_SECRET_ACCESS_KEY=test",
		"AWS_REGION=" + Region,
		"AWS_CONFIG_FILE=" + os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		"AWS_EC2_METADATA_DISABLED=true",
		"CDK_DISABLE_CLI_TELEMETRY=true",
		"CDK_DISABLE_VERSION_CHECK=true",
	}
}

// Environ is this process's environment for a command that must reach only the instance:
// Env replaces every AWS variable, so that no profile or endpoint of a real account applies.
func (in *Instance) Environ() []string {
	others := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "AWS_") })
	return append(others, in.Env()...)
}

// Setenv makes Environ this process's own environment, so that an SDK's default configuration finds the instance.
func (in *Instance) Setenv() error {
	environ := in.Environ()
	os.Clearenv()
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return nil
}

// Stop ends an instance that Start started, and deletes all its data. It leaves any other running.
func (in *Instance) Stop() error {
	if in.process == nil {
		return nil
	}
	_ = in.stdin.Close() // its sign to end its children and exit; already closed if it has
	select {
	case <-in.exited:
	case <-time.After(stopTimeout):
	}
	_ = syscall.Kill(-in.process.Pid, syscall.SIGKILL) // usually nothing is left
	<-in.exited
	in.process = nil
	return os.RemoveAll(in.Dir)
}
