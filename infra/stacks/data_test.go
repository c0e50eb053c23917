package stacks_test

import (
	"slices"
	"strings"
	"testing"

	"sluice/infra/stage"
	"sluice/shared/platform/aws/names"
)

func TestStateIsRetainedAndApartFromCompute(t *testing.T) {
	stateful := []string{"KMS::Key", "KMS::ReplicaKey", "KMS::Alias", "DynamoDB::Table", "DynamoDB::GlobalTable", "Kinesis::Stream", "S3::Bucket"}
	holders := []string{"sluice-production-keys", "sluice-production-data", "sluice-production-standby"}
	for name, s := range released().stacks {
		if !strings.HasPrefix(name, "sluice-production-") {
			continue
		}
		var held []node
		for _, kind := range stateful {
			held = append(held, s.all(kind)...)
		}
		if holder := slices.Contains(holders, name); holder != (len(held) > 0) {
			t.Errorf("%s holds %d stateful resources", name, len(held))
		} else if holder && (!s.protected || len(s.all("Lambda::Function")) > 0) {
			t.Errorf("%s can be deleted, or holds compute", name)
		}
		for _, resource := range held {
			resource.expect(t, map[string]any{"DeletionPolicy": "RetainExceptOnCreate", "UpdateReplacePolicy": "Retain"})
		}
	}
}

func TestDataIsOnDemandBackedUpAndUnderOurKey(t *testing.T) {
	data := dev().stacks["sluice-dev-data"]
	state := data.one(t, "DynamoDB::Table", "TableName", "sluice-dev-state")
	state.expect(t, map[string]any{
		"BillingMode": "PAY_PER_REQUEST", "DeletionProtectionEnabled": true,
		"PointInTimeRecoverySpecification/PointInTimeRecoveryEnabled": true,
		"KeySchema/0/AttributeName":                                   names.AttrPartition, "KeySchema/1/AttributeName": names.AttrSort,
		"GlobalSecondaryIndexes/0/IndexName": names.ListingIndex, "GlobalSecondaryIndexes/0/Projection/ProjectionType": "KEYS_ONLY",
	})
	key := state.text("SSESpecification/KMSMasterKeyId")
	mentions(t, "the table's key", key, "sluice-dev-keys", "Storage")

	data.one(t, "DynamoDB::GlobalTable", "TableName", "sluice-dev-keys").expect(t, map[string]any{
		"Replicas/0/PointInTimeRecoverySpecification/PointInTimeRecoveryEnabled": true,
		"Replicas/0/DeletionProtectionEnabled":                                   true, "Replicas/0/SSESpecification/KMSMasterKeyId": key, "Replicas/1": "",
	})
	data.one(t, "Kinesis::Stream").expect(t, map[string]any{
		"StreamModeDetails/StreamMode": "ON_DEMAND", "RetentionPeriodHours": 168, "StreamEncryption/KeyId": key,
	})
	for _, purpose := range []string{"files", "failures", "archive"} {
		data.one(t, "S3::Bucket", "BucketName", "sluice-dev-"+purpose+"-000000000000-ap-southeast-1").expect(t, map[string]any{
			"BucketEncryption/ServerSideEncryptionConfiguration/0/ServerSideEncryptionByDefault/KMSMasterKeyID": key,
			"PublicAccessBlockConfiguration/BlockPublicPolicy":                                                  true,
		})
	}
	data.one(t, "S3::Bucket", "ObjectLockEnabled", "true").expect(t, map[string]any{
		"ObjectLockConfiguration/Rule/DefaultRetention/Mode": "GOVERNANCE", "VersioningConfiguration/Status": "Enabled",
	})
	for _, k := range dev().stacks["sluice-dev-keys"].all("KMS::Key") {
		k.expect(t, map[string]any{"EnableKeyRotation": true, "MultiRegion": true})
	}
}

func TestBucketsAndQueuesRefusePlainHTTP(t *testing.T) {
	const plain = `{"Bool":{"aws:SecureTransport":"false"}}`
	checked := 0
	for name, s := range released().stacks {
		var covered string
		for _, policy := range append(s.all("S3::BucketPolicy"), s.all("SQS::QueuePolicy")...) {
			for _, statement := range policy.list("PolicyDocument/Statement") {
				if statement.text("Effect") == "Deny" && statement.text("Condition") == plain && strings.HasSuffix(statement.text("Action"), ":*") {
					covered += policy.text("Bucket") + policy.text("Queues")
				}
			}
		}
		for id, resource := range s.Resources {
			if kind := resource["Type"]; kind == "AWS::S3::Bucket" || kind == "AWS::SQS::Queue" {
				mentions(t, name+"'s TLS policies", covered, "<"+id+">")
				checked++
			}
		}
	}
	if checked == 0 {
		t.Error("no bucket or queue was found")
	}
}

func TestProvisionedCapacityFollowsThePlannedRate(t *testing.T) {
	size := settingsOf(everyOption, "production").Size()
	data := released().stacks["sluice-production-data"]
	data.one(t, "Kinesis::Stream").expect(t, map[string]any{"StreamModeDetails/StreamMode": "PROVISIONED", "ShardCount": size.Shards})
	data.one(t, "DynamoDB::Table").expect(t, map[string]any{
		"ProvisionedThroughput/WriteCapacityUnits": size.WriteUnits, "ProvisionedThroughput/ReadCapacityUnits": size.ReadUnits,
		"GlobalSecondaryIndexes/0/ProvisionedThroughput/WriteCapacityUnits": size.IndexWriteUnits,
	})
	if scaled := len(data.all("ApplicationAutoScaling::ScalingPolicy")); scaled != 4 {
		t.Errorf("%d capacities scale, want reads and writes of the table and its index", scaled)
	}
}

func TestStandbyHoldsTheArchiveAndTheKeys(t *testing.T) {
	data, standby := released().stacks["sluice-production-data"], released().stacks["sluice-production-standby"]
	lock := map[string]any{"ObjectLockConfiguration/Rule/DefaultRetention": `{"Days":2557,"Mode":"COMPLIANCE"}`}
	archive := data.one(t, "S3::Bucket", "ObjectLockEnabled", "true")
	archive.expect(t, lock)
	standby.one(t, "S3::Bucket", "ObjectLockEnabled", "true").expect(t, lock)

	rule := archive.list("ReplicationConfiguration/Rules")[0]
	rule.expect(t, map[string]any{
		"Status": "Enabled", "SourceSelectionCriteria/SseKmsEncryptedObjects/Status": "Enabled",
		"Destination/Bucket": "arn:aws:s3:::sluice-production-archive-000000000000-eu-central-1",
	})
	replicaKey := rule.text("Destination/EncryptionConfiguration/ReplicaKmsKeyID")
	mentions(t, "the replicas' key", replicaKey, ":kms:eu-central-1:")
	data.one(t, "DynamoDB::GlobalTable").expect(t, map[string]any{
		"Replicas/1/Region": "eu-central-1", "Replicas/1/SSESpecification/KMSMasterKeyId": replicaKey,
	})

	master := standby.target(standby.one(t, "KMS::Alias", "AliasName", "alias/sluice-production-master"), "TargetKeyId")
	master.expect(t, map[string]any{
		"PrimaryKeyArn/Fn::GetStackOutput": `{"OutputName":"MasterKeyArn","Region":"eu-west-1","StackName":"sluice-production-keys"}`,
	})
	keys := released().stacks["sluice-production-keys"]
	mentions(t, "the output it reads", keys.Outputs["MasterKeyArn"].text("Value"), "<Master")
}

func TestAFailedOverStageStandsOnTheStandbyAlone(t *testing.T) {
	file := must(stage.Load(everyOption))
	settings := file.Stages["production"]
	settings.FailedOver = true
	file.Stages["production"] = settings
	all := synthStage(admit(must(file.Stage("production")), acme)).stacks
	for name, stack := range all {
		if strings.HasSuffix(name, "-keys") || strings.HasSuffix(name, "-standby") || strings.Contains(stack.text, `"Region":"eu-west-1"`) {
			t.Errorf("%s depends on the lost region", name)
		}
	}
	data, standby := all["sluice-production-data"], released().stacks["sluice-production-standby"]
	if strings.Contains(data.text, "GlobalTable") || strings.Contains(data.text, "ObjectLock") {
		t.Error("the data stack would make the key table or the archive again")
	}
	data.one(t, "DynamoDB::Table").expect(t, map[string]any{
		"SSESpecification/KMSMasterKeyId/Fn::GetStackOutput": `{"OutputName":"StorageKeyArn","Region":"eu-central-1","StackName":"sluice-production-standby"}`,
	})
	mentions(t, "the service", all["sluice-production-service"].text, "MasterKeyArn")
	mentions(t, "the standby's outputs", standby.Outputs["StorageKeyArn"].text("Value")+standby.Outputs["MasterKeyArn"].text("Value"), "<Storage", "<Master")
	mentions(t, "the standby's storage key", standby.text, "cloudwatch.amazonaws.com")
}
