package stacks_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/shared/platform/aws/names"
	"sluice/shared/topology"
)

func function(t *testing.T, service *stack, stageName, name string) node {
	t.Helper()
	return service.one(t, "Lambda::Function", "FunctionName", names.Stage(stageName).Function(name))
}

// mappingOf returns the stream mapping that feeds a function.
func mappingOf(t *testing.T, service *stack, name string) node {
	t.Helper()
	for _, mapping := range service.all("Lambda::EventSourceMapping") {
		if strings.HasSuffix(service.target(mapping, "FunctionName").text("FunctionName"), "-"+name) {
			return mapping
		}
	}
	t.Fatalf("nothing feeds %s", name)
	return nil
}

func TestEveryFunctionIsAGoLambda(t *testing.T) {
	service := dev().stacks["sluice-dev-service"]
	for _, f := range topology.Functions {
		function(t, service, "dev", f.Name).expect(t, map[string]any{
			"Runtime": "provided.al2023", "Architectures": `["arm64"]`, "Handler": "bootstrap",
			"MemorySize": f.MemoryMB, "Timeout": f.Timeout.Seconds(), "VpcConfig": "", "ReservedConcurrentExecutions": "",
			"Environment/Variables": `{"SLUICE_ACCOUNT":"000000000000","SLUICE_STAGE":"dev"}`,
		})
	}
	if got := len(service.all("Lambda::Function")); got != len(topology.Functions) {
		t.Errorf("%d Lambdas for %d functions", got, len(topology.Functions))
	}
	production := released().stacks["sluice-production-service"]
	function(t, production, "production", topology.API).expect(t, map[string]any{
		"ReservedConcurrentExecutions": 200, "Environment/Variables/OTEL_EXPORTER_OTLP_ENDPOINT": "https://otel.example.com",
	})
}

func TestOneBadBatchCannotHoldAShardOrVanish(t *testing.T) {
	service := dev().stacks["sluice-dev-service"]
	for _, f := range topology.With(topology.OnStream) {
		mapping := mappingOf(t, service, f.Name)
		mapping.expect(t, map[string]any{
			"StartingPosition": "TRIM_HORIZON", "BatchSize": f.Batch, "MaximumBatchingWindowInSeconds": int(f.Window.Seconds()),
			"BisectBatchOnFunctionError": true, "FunctionResponseTypes": `["ReportBatchItemFailures"]`,
			"MaximumRetryAttempts": topology.StreamRetries, "MaximumRecordAgeInSeconds": "", "FilterCriteria": "",
			"DestinationConfig/OnFailure/Destination": "arn:aws:s3:::sluice-dev-failures-000000000000-ap-southeast-1",
		})
		if fansOut := service.target(mapping, "EventSourceArn")["Type"] == "AWS::Kinesis::StreamConsumer"; fansOut != f.FanOut {
			t.Errorf("%s: enhanced fan-out is %v", f.Name, fansOut)
		}
	}
}

func TestDAXIsPrivateEncryptedAndASecondStale(t *testing.T) {
	if got := len(dev().stacks["sluice-dev-service"].all("DAX::Cluster")); got != 0 {
		t.Errorf("dev has %d clusters", got)
	}
	service := released().stacks["sluice-production-service"]
	cluster := service.one(t, "DAX::Cluster")
	cluster.expect(t, map[string]any{"ClusterEndpointEncryptionType": "TLS", "SSESpecification/SSEEnabled": true, "ReplicationFactor": 3})
	if name := cluster.text("ClusterName"); len(name) > 20 {
		t.Errorf("%s is longer than DAX allows", name)
	}
	service.target(cluster, "ParameterGroupName").expect(t, map[string]any{
		"ParameterNameValues": `{"query-ttl-millis":"0","record-ttl-millis":"1000"}`,
	})
	if policy := service.target(cluster, "IAMRoleARN").text("Policies"); strings.Contains(policy, "PutItem") {
		t.Errorf("DAX can write: %s", policy)
	}

	subnets := service.target(cluster, "SubnetGroupName")
	for zone := range 3 {
		path := fmt.Sprint("SubnetIds/", zone)
		service.target(subnets, path).expect(t, map[string]any{"AvailabilityZone/Fn::Select/0": zone, "MapPublicIpOnLaunch": ""})
		routes := service.one(t, "EC2::SubnetRouteTableAssociation", "SubnetId", subnets.text(path)).text("RouteTableId")
		nat := service.target(service.one(t, "EC2::Route", "RouteTableId", routes), "NatGatewayId")
		service.target(nat, "SubnetId").expect(t, map[string]any{"AvailabilityZone/Fn::Select/0": zone})
		service.target(nat, "AllocationId").expect(t, map[string]any{"DeletionPolicy": "RetainExceptOnCreate"})
	}
	if addresses := strings.Split(service.Outputs["EgressAddresses"].text("Value"), ","); len(addresses) != 3 {
		t.Errorf("egress addresses are %q", addresses)
	}
	for _, endpoint := range []string{"dynamodb", "s3", "kinesis-streams", "sqs", "kms", "ssm"} {
		service.one(t, "EC2::VPCEndpoint", "ServiceName", "com.amazonaws.ap-southeast-1."+endpoint)
	}

	guard := service.target(cluster, "SecurityGroupIds/0")
	guard.expect(t, map[string]any{"SecurityGroupIngress/0/FromPort": 9111, "SecurityGroupIngress/0/ToPort": 9111, "SecurityGroupIngress/1": ""})
	for _, f := range topology.Functions {
		lambda := function(t, service, "production", f.Name)
		if cached := lambda.text("Environment/Variables/"+names.EnvDAX) != ""; cached != f.Can(topology.ReadCache) {
			t.Errorf("%s: knows the cluster is %v", f.Name, cached)
		}
		if allowed := strings.Contains(service.target(lambda, "Role").text("Policies"), "cache/"+cluster.text("ClusterName")); allowed != f.Can(topology.ReadCache) {
			t.Errorf("%s: may read the cluster is %v", f.Name, allowed)
		}
		want := map[string]any{"VpcConfig": ""}
		if f.Can(topology.ReadCache) || f.Can(topology.CallOutside) {
			want = map[string]any{
				"VpcConfig/SubnetIds": subnets.text("SubnetIds"), "VpcConfig/SecurityGroupIds/0": guard.text("SecurityGroupIngress/0/SourceSecurityGroupId"),
			}
		}
		lambda.expect(t, want)
	}
}

func TestRolesAllowOnlyWhatTheTopologySays(t *testing.T) {
	const (
		table  = "arn:aws:dynamodb:" + here + ":table/sluice-dev-"
		queues = "arn:aws:sqs:" + here + ":sluice-dev-"
		suffix = "-000000000000-ap-southeast-1/*"
	)
	service := dev().stacks["sluice-dev-service"]
	for _, f := range topology.Functions {
		role := service.target(function(t, service, "dev", f.Name), "Role")
		role.expect(t, map[string]any{"ManagedPolicyArns": ""})
		may := func(action, resource string) bool {
			return slices.ContainsFunc(role.list("Policies/0/PolicyDocument/Statement"), func(s node) bool {
				return strings.Contains(s.text("Action"), action) && strings.Contains(s.text("Resource"), resource)
			})
		}
		for _, c := range []struct {
			action, resource string
			want             bool
		}{
			{"dynamodb:Query", table + "state", f.Can(topology.ReadTable)},
			{"dynamodb:PutItem", table + "state", f.Can(topology.WriteTable)},
			{"dynamodb:GetItem", table + "keys", f.Can(topology.ReadKeys)},
			{"dynamodb:DeleteItem", table + "keys", f.Can(topology.WriteKeys)},
			{"kms:Decrypt", "Master", f.Can(topology.ReadKeys)},
			{"kms:Encrypt", "Master", f.Can(topology.WriteKeys)},
			{"kinesis:PutRecords", "stream/sluice-dev-log", f.Can(topology.AppendLog)},
			{"kinesis:GetRecords", "stream/sluice-dev-log", f.Trigger == topology.OnStream},
			{"kinesis:SubscribeToShard", "/consumer/", f.FanOut},
			{"sqs:SendMessage", queues + "gateway-*", f.Can(topology.SendQueues)},
			{"sqs:ReceiveMessage", queues + "gateway-*", f.Name == topology.Gateway},
			{"sqs:SendMessage", queues + "dead-gateway-*", f.Name == topology.Gateway},
			{"sqs:DeleteMessage", queues + "dead-gateway-*", f.Can(topology.ManageDead)},
			{"s3:PutObject", "sluice-dev-archive" + suffix, f.Can(topology.WriteArchive)},
			{"s3:PutObject", "/batches/*", f.Can(topology.KeepBatches)},
			{"s3:PutObject", "sluice-dev-failures" + suffix, f.Trigger == topology.OnStream},
			{"s3:DeleteObject", "sluice-dev-failures" + suffix, f.Can(topology.ManageFailures)},
			{"s3:GetObject", "sluice-dev-files" + suffix, f.Can(topology.ReadFiles)},
			{"s3:DeleteObject", "sluice-dev-archive", false},
			{"dynamodb:Scan", "", false},
			{"*", "", false},
		} {
			if got := may(c.action, c.resource); got != c.want {
				t.Errorf("%s: %s on %s is allowed: %v, want %v", f.Name, c.action, c.resource, got, c.want)
			}
		}
	}
}

func TestLocalStackGetsOnlyWhatItCanRun(t *testing.T) {
	settings := settingsOf(shippedStages, "local")
	settings.LocalStackURL = "http://127.0.0.1:4566"
	local := synthStage(admit(settings, acme))
	service := local.stacks["sluice-local-service"]
	for _, f := range topology.With(topology.OnStream) {
		mappingOf(t, service, f.Name).expect(t, map[string]any{"MaximumBatchingWindowInSeconds": min(1, int(f.Window.Seconds()))})
	}
	if url := service.one(t, "SSM::Parameter", "Name", settings.Name.APIURLParameter()).text("Value"); !strings.HasPrefix(url, settings.LocalStackURL+"/") {
		t.Errorf("the API's address %s is not the emulator's", url)
	}
	for name, s := range local.stacks {
		for _, missing := range []string{"Custom::", "CustomResource", "AWS::EC2::", "GlobalTable", "GetStackOutput"} {
			if strings.Contains(s.text, missing) {
				t.Errorf("%s uses %s", name, missing)
			}
		}
	}
}

func TestANewFunctionNeedsOnlyItsTopologyEntry(t *testing.T) {
	original := topology.Functions
	t.Cleanup(func() { topology.Functions = original })
	topology.Functions = append(slices.Clone(original),
		topology.Function{Name: "tail", Trigger: topology.OnStream, Batch: 5, Timeout: time.Second, MemoryMB: 128},
		topology.Function{Name: "nightly", Trigger: topology.OnSchedule, Every: 24 * time.Hour, Timeout: time.Second, MemoryMB: 128})
	// Enough steps to pass the number of metrics that one alarm can watch.
	for i := len(topology.With(topology.OnQueue)); i < 12; i++ {
		topology.Functions = append(topology.Functions,
			topology.Function{Name: fmt.Sprint("step", i), Trigger: topology.OnQueue, Batch: 3, Timeout: time.Second, MemoryMB: 128})
	}
	grown := synthStage(roster(shippedStages, "dev", acme))

	service, owner := grown.stacks["sluice-dev-service"], grown.stacks["sluice-dev-tenant-acme"]
	mappingOf(t, service, "tail").expect(t, map[string]any{"BatchSize": 5})
	rules := slices.DeleteFunc(service.all("Events::Rule"), func(rule node) bool {
		return service.target(rule, "Targets/0/Arn").text("FunctionName") != "sluice-dev-nightly"
	})
	if len(rules) != 1 || rules[0].text("ScheduleExpression") != "rate(1440 minutes)" {
		t.Errorf("the nightly function's rules are %v", rules)
	}
	owner.one(t, "Lambda::EventSourceMapping", "FunctionName", "sluice-dev-step11", "BatchSize", "3")
	mentions(t, "the orchestrator's role", service.target(function(t, service, "dev", topology.Orchestrator), "Role").text("Policies"), "sluice-dev-step11-*")
	everyQueueIsWatched(t, owner)
	withinLimits(t, grown)
}
