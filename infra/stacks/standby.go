package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awskms"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
	"github.com/aws/constructs-go/constructs/v10"

	"sluice/infra/stage"
)

const standbyStack = "standby"

// newStandbyStack holds, in a second region and under the same names, what a rebuild there needs:
// both keys and the archive. The key table's replica belongs to the data stack.
func newStandbyStack(scope constructs.Construct, s stage.Settings, keys keyStack) awscdk.Stack {
	there := s
	there.Region = s.StandbyRegion
	stack := newStack(scope, there, standbyStack, "replicas of the keys and the archive", true)
	after(stack, keys.stack)

	replica := func(id, primaryOutput, alias string, statements ...any) awskms.CfnReplicaKey {
		key := awskms.NewCfnReplicaKey(stack, &id, &awskms.CfnReplicaKeyProps{
			PrimaryKeyArn: awscdk.Fn_GetStackOutput(keys.stack.StackName(), &primaryOutput, &s.Region, nil),
			KeyPolicy: policyDocument(append(statements, map[string]any{
				"Effect": "Allow", "Action": "kms:*", "Resource": "*",
				"Principal": map[string]any{"AWS": arnIn("", "iam", "root")},
			})...),
		})
		key.ApplyRemovalPolicy(retained, nil)
		newAlias(key, alias, key.AttrKeyId())
		output(stack, primaryOutput, key.AttrArn())
		return key
	}
	replica("Master", masterKeyOutput, s.Name.MasterKeyAlias())
	storage := replica("Storage", storageKeyOutput, storageKeyAlias(s), alarmsUseKey().ToStatementJson())
	newBuckets(stack, awskms.Key_FromKeyArn(stack, str("StorageKey"), storage.AttrArn())).addArchive(s)
	return stack
}

// standbyKeys finds, from a stage that has failed over, the replicas in its own region.
func standbyKeys(scope constructs.Construct, s stage.Settings) keyStack {
	replica := func(output string) awskms.IKey {
		return awskms.Key_FromKeyArn(scope, &output, awscdk.Fn_GetStackOutput(str(s.Name.Prefix()+standbyStack), &output, &s.Region, nil))
	}
	return keyStack{storage: replica(storageKeyOutput), master: replica(masterKeyOutput)}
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
