package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awskms"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
	"github.com/aws/constructs-go/constructs/v10"

	"sluice/infra/stage"
)

// newStandbyStack holds, in a second region and under the same names, what a rebuild there needs:
// both keys and the archive. The key table's replica belongs to the data stack.
func newStandbyStack(scope constructs.Construct, s stage.Settings, keys keyStack) awscdk.Stack {
	there := s
	there.Region = s.StandbyRegion
	stack := newStack(scope, there, "standby", "replicas of the keys and the archive", true)
	after(stack, keys.stack)

	replica := func(id, primaryOutput, alias string) awskms.CfnReplicaKey {
		key := awskms.NewCfnReplicaKey(stack, &id, &awskms.CfnReplicaKeyProps{
			PrimaryKeyArn: awscdk.Fn_GetStackOutput(keys.stack.StackName(), &primaryOutput, &s.Region, nil),
			KeyPolicy: policyDocument(map[string]any{
				"Effect": "Allow", "Action": "kms:*", "Resource": "*",
				"Principal": map[string]any{"AWS": arnIn("", "iam", "root")},
			}),
		})
		key.ApplyRemovalPolicy(retained, nil)
		newAlias(key, alias, key.AttrKeyId())
		return key
	}
	replica("Master", masterKeyOutput, s.Name.MasterKeyAlias())
	storage := replica("Storage", storageKeyOutput, storageKeyAlias(s))
	newBuckets(stack, awskms.Key_FromKeyArn(stack, str("StorageKey"), storage.AttrArn())).addArchive(s)
	return stack
}

func replicateArchive(archive awss3.Bucket, s stage.Settings, keys keyStack) {
	source := bucketARN(s.Name.ArchiveBucket(account(), region()))
	target := bucketARN(s.Name.ArchiveBucket(account(), s.StandbyRegion))
	role := newRole(archive, "s3", "Copies the archive to the standby region",
		allow(source, "s3:GetReplicationConfiguration", "s3:ListBucket"),
		allow(source+"/*", "s3:GetObjectVersionForReplication", "s3:GetObjectVersionAcl", "s3:GetObjectVersionTagging",
			"s3:GetObjectRetention", "s3:GetObjectLegalHold"),
		allow(target+"/*", "s3:ReplicateObject", "s3:ReplicateTags"),
		allow(*keys.storage.KeyArn(), "kms:Decrypt"),
		allow(keys.standbyStorageARN(s), "kms:Encrypt", "kms:Decrypt", "kms:GenerateDataKey"),
	)
	suppress(role, "IAM5", "Replication covers every object of the archive bucket.")

	enabled := str("Enabled")
	archive.Node().DefaultChild().(awss3.CfnBucket).SetReplicationConfiguration(&awss3.CfnBucket_ReplicationConfigurationProperty{
		Role: role.RoleArn(),
		Rules: []any{&awss3.CfnBucket_ReplicationRuleProperty{
			Status:                  enabled,
			Priority:                num(0),
			Filter:                  &awss3.CfnBucket_ReplicationRuleFilterProperty{Prefix: str("")},
			DeleteMarkerReplication: &awss3.CfnBucket_DeleteMarkerReplicationProperty{Status: str("Disabled")},
			SourceSelectionCriteria: &awss3.CfnBucket_SourceSelectionCriteriaProperty{
				SseKmsEncryptedObjects: &awss3.CfnBucket_SseKmsEncryptedObjectsProperty{Status: enabled},
			},
			Destination: &awss3.CfnBucket_ReplicationDestinationProperty{
				Bucket:                  &target,
				EncryptionConfiguration: &awss3.CfnBucket_EncryptionConfigurationProperty{ReplicaKmsKeyId: str(keys.standbyStorageARN(s))},
			},
		}},
	})
}
