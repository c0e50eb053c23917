package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awskms"
	"github.com/aws/constructs-go/constructs/v10"

	"sluice/infra/stage"
)

// Outputs of the key stack, which the standby reads, and of the standby, which a failed-over stage reads.
const (
	storageKeyOutput = "StorageKeyArn"
	masterKeyOutput  = "MasterKeyArn"
)

// keyStack stands alone because a standby's replicas must come after the keys and before the data.
type keyStack struct {
	stack   awscdk.Stack
	storage awskms.IKey // encrypts tables, stream and buckets at rest
	master  awskms.IKey // wraps each tenant's key
}

func newKeyStack(scope constructs.Construct, s stage.Settings) keyStack {
	stack := newStack(scope, s, "keys", "encryption keys", true)
	keys := keyStack{
		stack:   stack,
		storage: newKey(stack, "Storage", storageKeyAlias(s), "Encrypts Sluice's data at rest"),
		master:  newKey(stack, "Master", s.Name.MasterKeyAlias(), "Wraps the keys that seal personal data"),
	}
	keys.storage.AddToResourcePolicy(alarmsUseKey(), nil)
	output(stack, storageKeyOutput, keys.storage.KeyArn())
	output(stack, masterKeyOutput, keys.master.KeyArn())
	return keys
}

// alarmsUseKey lets an alarm publish to the encrypted topic.
func alarmsUseKey() awsiam.PolicyStatement {
	return awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{
		Principals: &[]awsiam.IPrincipal{servicePrincipal("cloudwatch")},
		Actions:    strs("kms:Decrypt", "kms:GenerateDataKey*"),
		Resources:  strs("*"),
		Conditions: &map[string]any{"StringEquals": map[string]any{"aws:SourceAccount": account()}},
	})
}

func newKey(scope constructs.Construct, id, alias, description string) awskms.Key {
	key := awskms.NewKey(scope, &id, &awskms.KeyProps{
		Description:       &description,
		EnableKeyRotation: yes,
		MultiRegion:       yes, // a key cannot be made so later, when the stage gains a standby
		RemovalPolicy:     retained,
	})
	newAlias(key, alias, key.KeyId())
	return key
}

// newAlias is retained with its key, since the functions and the operator's commands know the key by it.
func newAlias(key constructs.Construct, alias string, keyID *string) {
	awskms.NewCfnAlias(key, str("Alias"), &awskms.CfnAliasProps{AliasName: &alias, TargetKeyId: keyID}).
		ApplyRemovalPolicy(retained, nil)
}

func storageKeyAlias(s stage.Settings) string { return "alias/" + s.Name.Prefix() + "storage" }

// standbyStorageARN relies on a replica having its primary's id.
func (k keyStack) standbyStorageARN(s stage.Settings) string {
	return arnIn(s.StandbyRegion, "kms", "key/"+*k.storage.KeyId())
}
