package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awskinesis"
	"github.com/aws/aws-cdk-go/awscdk/v2/awskms"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
	"github.com/aws/constructs-go/constructs/v10"

	"sluice/infra/stage"
)

const (
	// streamRetentionDays leaves a week to mend a consumer. The archive is the permanent log.
	streamRetentionDays = 7
	accessLogDays       = 365
)

func addData(stack awscdk.Stack, s stage.Settings, keys keyStack) {
	newStateTable(stack, s, keys.storage)
	newStream(stack, s, keys.storage)

	buckets := newBuckets(stack, keys.storage)
	// Working files are not versioned: deleting an uploaded payment file must destroy it.
	files := buckets.add("Files", awss3.BucketProps{BucketName: str(s.Name.FilesBucket(account(), region()))})
	files.AddLifecycleRule(&awss3.LifecycleRule{Prefix: str("incoming/"), Expiration: days(1)}) // uploads that became no batch
	buckets.add("Failures", awss3.BucketProps{BucketName: str(s.Name.FailuresBucket(account(), region())), Versioned: yes})
	if s.FailedOver { // the key table's replica and the archive are here already
		return
	}
	newKeyTable(stack, s, keys)
	archive := buckets.addArchive(s)
	if s.StandbyRegion != "" {
		replicateArchive(archive, s, keys)
	}
}

func newStream(scope constructs.Construct, s stage.Settings, key awskms.IKey) {
	props := &awskinesis.StreamProps{
		StreamName:      str(s.Name.Stream()),
		StreamMode:      awskinesis.StreamMode_ON_DEMAND,
		RetentionPeriod: days(streamRetentionDays),
		EncryptionKey:   key,
		RemovalPolicy:   retained,
	}
	if s.Stream == stage.Provisioned {
		props.StreamMode, props.ShardCount = awskinesis.StreamMode_PROVISIONED, num(s.Size().Shards)
	}
	stream := awskinesis.NewStream(scope, str("Log"), props)
	suppress(stream, "KDS3", "The stream is under the stage's own key, whose use its owner can audit and revoke.")
}

// buckets makes private, TLS-only, retained buckets that share a key and an access log.
type buckets struct {
	scope     constructs.Construct
	key       awskms.IKey
	accessLog awss3.IBucket
}

func newBuckets(scope constructs.Construct, key awskms.IKey) buckets {
	return buckets{scope, key, newAccessLogBucket(scope)}
}

func newAccessLogBucket(scope constructs.Construct) awss3.Bucket {
	return awss3.NewBucket(scope, str("AccessLog"), &awss3.BucketProps{
		Encryption:        awss3.BucketEncryption_S3_MANAGED, // S3 delivers access logs under no other
		BlockPublicAccess: awss3.BlockPublicAccess_BLOCK_ALL(),
		EnforceSSL:        yes,
		LifecycleRules:    &[]*awss3.LifecycleRule{{Expiration: days(accessLogDays)}},
		RemovalPolicy:     retained,
	})
}

func (b buckets) add(id string, props awss3.BucketProps) awss3.Bucket {
	props.EncryptionKey, props.BucketKeyEnabled = b.key, yes
	props.BlockPublicAccess, props.EnforceSSL = awss3.BlockPublicAccess_BLOCK_ALL(), yes
	props.ServerAccessLogsBucket, props.ServerAccessLogsPrefix = b.accessLog, str(id+"/")
	props.LifecycleRules = &[]*awss3.LifecycleRule{{AbortIncompleteMultipartUploadAfter: days(1)}}
	props.RemovalPolicy = retained
	return awss3.NewBucket(b.scope, &id, &props)
}

func (b buckets) addArchive(s stage.Settings) awss3.Bucket {
	lock := awss3.ObjectLockRetention_Governance
	if s.Archive.Lock == stage.Compliance {
		lock = awss3.ObjectLockRetention_Compliance
	}
	return b.add("Archive", awss3.BucketProps{
		BucketName:                 str(s.Name.ArchiveBucket(account(), region())),
		Versioned:                  yes,
		ObjectLockDefaultRetention: lock(days(s.Archive.RetentionDays)),
	})
}
