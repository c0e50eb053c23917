package stacks

import (
	"sluice/infra/stage"
	"sluice/shared/topology"
)

// access turns a function's entry in the topology into IAM grants.
// Queues are granted by the prefix of their names, so that no tenant changes a role.
type access struct {
	stage.Settings
	storageKey, masterKey string // ARNs
}

func (a access) stateTable() string { return arn("dynamodb", "table/"+a.Name.StateTable()) }
func (a access) keyTable() string   { return arn("dynamodb", "table/"+a.Name.KeyTable()) }
func (a access) stream() string     { return arn("kinesis", "stream/"+a.Name.Stream()) }
func (a access) files() string      { return bucketARN(a.Name.FilesBucket(account(), region())) }
func (a access) archive() string    { return bucketARN(a.Name.ArchiveBucket(account(), region())) }
func (a access) failures() string   { return bucketARN(a.Name.FailuresBucket(account(), region())) }

var (
	getItems    = []string{"dynamodb:GetItem", "dynamodb:BatchGetItem"}
	readItems   = []string{"dynamodb:GetItem", "dynamodb:BatchGetItem", "dynamodb:Query"}
	writeItems  = []string{"dynamodb:PutItem", "dynamodb:DeleteItem", "dynamodb:BatchWriteItem"}
	readRecords = []string{"kinesis:DescribeStreamSummary", "kinesis:ListShards", "kinesis:GetShardIterator", "kinesis:GetRecords"}
	takeMessage = []string{"sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:ChangeMessageVisibility", "sqs:GetQueueAttributes"}
	// The client also finds the cluster's nodes and learns the table's schema.
	readCache = []string{
		"dax:GetItem", "dax:BatchGetItem", "dax:Endpoints", "dax:DefineKeySchema", "dax:DefineAttributeList", "dax:DefineAttributeListId",
	}
)

// forUses grants what the function's own code calls.
func (a access) forUses(f topology.Function) []grant {
	tenants := arn("ssm", "parameter"+a.Name.TenantsPath())
	grants := []grant{allow(tenants, "ssm:GetParametersByPath"), allow(tenants+"/*", "ssm:GetParameter", "ssm:GetParametersByPath")}
	add := func(use topology.Access, more ...grant) {
		if f.Can(use) {
			grants = append(grants, more...)
		}
	}
	add(topology.ReadTable, allow(a.stateTable(), readItems...), allow(a.stateTable()+"/index/*", "dynamodb:Query"))
	if a.DAX {
		add(topology.ReadCache, allow(arn("dax", "cache/"+cacheName(a.Settings)), readCache...))
	}
	add(topology.WriteTable, allow(a.stateTable(), writeItems...))
	add(topology.AppendLog, allow(a.stream(), "kinesis:PutRecords"))

	add(topology.SendQueues, a.onQueues(a.Name.QueuePrefix, "sqs:SendMessage"))
	add(topology.SendDead, allow(arn("sqs", a.Name.DeadQueuePrefix(f.Name)+"*"), "sqs:SendMessage"))
	add(topology.CountQueues,
		a.onQueues(a.Name.QueuePrefix, "sqs:GetQueueAttributes"), a.onQueues(a.Name.DeadQueuePrefix, "sqs:GetQueueAttributes"))
	add(topology.ManageDead, a.onQueues(a.Name.DeadQueuePrefix, takeMessage...))

	add(topology.ReadKeys, allow(a.keyTable(), readItems...), allow(a.masterKey, "kms:Decrypt"))
	add(topology.WriteKeys, allow(a.keyTable(), writeItems...), allow(a.masterKey, "kms:Encrypt"))
	add(topology.ReadFiles, readBucket(a.files())...)
	add(topology.WriteFiles, allow(a.files()+"/*", "s3:PutObject", "s3:DeleteObject"))
	add(topology.ManageFailures, append(readBucket(a.failures()), allow(a.failures()+"/*", "s3:DeleteObject"))...)
	add(topology.ReadArchive, readBucket(a.archive())...)
	add(topology.WriteArchive, allow(a.archive()+"/*", "s3:PutObject"))
	add(topology.KeepBatches, allow(a.archive()+"/batches/*", "s3:GetObject", "s3:PutObject"))

	// The services use the storage key in their caller's name. The condition keeps it from any direct use.
	var through []string
	for _, service := range []string{"dynamodb", "kinesis", "s3"} {
		through = append(through, service+"."+region()+".amazonaws.com")
	}
	return append(grants, allow(a.storageKey, "kms:Decrypt", "kms:GenerateDataKey").when("StringEquals", "kms:ViaService", through))
}

// forTrigger grants what Lambda calls in the function's name to feed it.
func (a access) forTrigger(f topology.Function) []grant {
	switch f.Trigger {
	case topology.OnQueue:
		return []grant{allow(arn("sqs", a.Name.QueuePrefix(f.Name)+"*"), takeMessage...)}
	case topology.OnStream:
		grants := []grant{
			allow(a.stream(), append([]string{"kinesis:DescribeStream"}, readRecords...)...),
			allow(a.failures(), "s3:ListBucket"),
			// Bucket names are global: were this one deleted, a stranger could take its name.
			allow(a.failures()+"/*", "s3:PutObject").when("StringEquals", "s3:ResourceAccount", account()),
		}
		if f.FanOut {
			grants = append(grants, allow(a.stream()+"/consumer/"+f.Name+":*", "kinesis:SubscribeToShard", "kinesis:DescribeStreamConsumer"))
		}
		return grants
	default:
		return nil
	}
}

// forOperator grants what the operator's commands call: all that any function may, and the reads of an audit or a rebuild.
func (a access) forOperator() []grant {
	everything := topology.Function{Uses: ^(topology.SendDead | topology.ReadCache)}
	return append(a.forUses(everything),
		allow(a.stateTable(), "dynamodb:Scan"),
		allow(a.keyTable(), "dynamodb:Scan"),
		allow(a.stream(), readRecords...),
		allow(arn("ssm", "parameter"+a.Name.APIURLParameter()), "ssm:GetParameter"),
	)
}

// onQueues covers one kind of queue, for every function and owner.
func (a access) onQueues(prefix func(function string) string, actions ...string) grant {
	g := grant{actions: actions}
	for _, f := range topology.With(topology.OnQueue) {
		g.resources = append(g.resources, arn("sqs", prefix(f.Name)+"*"))
	}
	return g
}

// readBucket includes listing, without which S3 answers 403 rather than 404 for an absent name.
func readBucket(bucket string) []grant {
	return []grant{allow(bucket, "s3:ListBucket"), allow(bucket+"/*", "s3:GetObject")}
}
