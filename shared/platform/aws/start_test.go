package aws_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sluice/shared/platform/aws/names"
	"sluice/shared/topology"
)

const stage = names.Stage("test")

// BenchmarkLambdaInit times each function from its start to its first request for an event, which is Lambda's init phase.
func BenchmarkLambdaInit(b *testing.B) {
	for _, f := range topology.Functions {
		b.Run(f.Name, func(b *testing.B) {
			const withDAX = true // at the same server, so a call to it before the first event fails the run
			timeStarts(b, f, withDAX, func(_ http.ResponseWriter, r *http.Request) bool {
				if !strings.HasSuffix(r.URL.Path, "/invocation/next") {
					b.Errorf("the function began with %s %s", r.Method, r.URL)
				}
				return true
			})
		})
	}
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// timeStarts starts a function's real binary again and again. Serve answers for Lambda and for AWS, and says when a start is over.
func timeStarts(b *testing.B, f topology.Function, withDAX bool, serve func(http.ResponseWriter, *http.Request) (over bool)) {
	bootstrap := filepath.Join(b.TempDir(), "bootstrap")
	if out, err := exec.CommandContext(b.Context(), "go", "build", "-tags=lambda.norpc", "-ldflags=-s -w", "-o", bootstrap, mainOf(f)).CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	var cpu, wall time.Duration
	for b.Loop() {
		over, exited := make(chan time.Time, 1), make(chan error, 1)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if serve(w, r) {
				over <- time.Now()
				<-r.Context().Done() // the process has been killed
			}
		}))
		address := server.Listener.Addr().String()
		cmd := exec.CommandContext(b.Context(), bootstrap)
		cmd.Stderr, cmd.Env = os.Stderr, []string{
			"AWS_LAMBDA_RUNTIME_API=" + address, "AWS_ENDPOINT_URL=" + server.URL, "AWS_EC2_METADATA_DISABLED=true",
			"AWS_REGION=us-east-1", "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test",
			names.EnvStage + "=" + string(stage), names.EnvAccount + "=000000000000",
		}
		if withDAX {
			cmd.Env = append(cmd.Env, names.EnvDAX+"=dax://"+address)
		}
		began := time.Now()
		must(b, cmd.Start())
		go func() { exited <- cmd.Wait() }()
		select {
		case at := <-over:
			wall += at.Sub(began)
		case err := <-exited:
			b.Fatalf("the function ended by itself: %v", err)
		}
		must(b, cmd.Process.Kill())
		<-exited
		server.Close()
		cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	b.ReportMetric(0, "ns/op") // it would count the stopping too
	b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "cpu-ms/op")
	b.ReportMetric(wall.Seconds()*1000/float64(b.N), "wall-ms/op")
}
