package stacks

import (
	ddb "github.com/aws/aws-cdk-go/awscdk/v2/awsdynamodb"
	"github.com/aws/aws-cdk-go/awscdk/v2/awskms"
	"github.com/aws/constructs-go/constructs/v10"

	"sluice/infra/stage"
	"sluice/shared/capacity"
	"sluice/shared/platform/aws/names"
)

// A provisioned table scales up to this many times its planned size.
const tableSurge = 4

func newStateTable(scope constructs.Construct, s stage.Settings, key awskms.IKey) {
	props := tableProps(s.Name.StateTable(), key)
	index := &ddb.GlobalSecondaryIndexProps{
		IndexName:      str(names.ListingIndex),
		PartitionKey:   textAttribute(names.AttrGroup),
		SortKey:        textAttribute(names.AttrOrder),
		ProjectionType: ddb.ProjectionType_KEYS_ONLY,
	}
	size, provisioned := s.Size(), s.Table == stage.Provisioned
	if provisioned {
		props.BillingMode = ddb.BillingMode_PROVISIONED
		props.ReadCapacity, props.WriteCapacity = num(size.ReadUnits), num(size.WriteUnits)
		index.ReadCapacity, index.WriteCapacity = num(size.IndexReadUnits), num(size.IndexWriteUnits)
	}
	table := ddb.NewTable(scope, str("State"), props)
	table.AddGlobalSecondaryIndex(index)
	if !provisioned {
		return
	}
	from := func(units int) *ddb.EnableScalingProps {
		return &ddb.EnableScalingProps{MinCapacity: num(units), MaxCapacity: num(tableSurge * units)}
	}
	for _, units := range []ddb.IScalableTableAttribute{
		table.AutoScaleReadCapacity(from(size.ReadUnits)),
		table.AutoScaleWriteCapacity(from(size.WriteUnits)),
		table.AutoScaleGlobalSecondaryIndexReadCapacity(index.IndexName, from(size.IndexReadUnits)),
		table.AutoScaleGlobalSecondaryIndexWriteCapacity(index.IndexName, from(size.IndexWriteUnits)),
	} {
		units.ScaleOnUtilization(&ddb.UtilizationScalingProps{TargetUtilizationPercent: num(capacity.TableUtilization)})
	}
}

// newKeyTable makes a global table even for one region: changing a table's type later would replace it.
func newKeyTable(scope constructs.Construct, s stage.Settings, keys keyStack) {
	if s.LocalStack {
		ddb.NewTable(scope, str("Keys"), tableProps(s.Name.KeyTable(), keys.storage))
		return
	}
	replicas := []any{keyTableReplica(region(), *keys.storage.KeyArn())}
	if s.StandbyRegion != "" {
		replicas = append(replicas, keyTableReplica(s.StandbyRegion, keys.standbyStorageARN(s)))
	}
	ddb.NewCfnGlobalTable(scope, str("Keys"), &ddb.CfnGlobalTableProps{
		TableName:   str(s.Name.KeyTable()),
		BillingMode: str("PAY_PER_REQUEST"),
		AttributeDefinitions: []any{
			&ddb.CfnGlobalTable_AttributeDefinitionProperty{AttributeName: str(names.AttrPartition), AttributeType: str("S")},
			&ddb.CfnGlobalTable_AttributeDefinitionProperty{AttributeName: str(names.AttrSort), AttributeType: str("S")},
		},
		KeySchema: []any{
			&ddb.CfnGlobalTable_KeySchemaProperty{AttributeName: str(names.AttrPartition), KeyType: str("HASH")},
			&ddb.CfnGlobalTable_KeySchemaProperty{AttributeName: str(names.AttrSort), KeyType: str("RANGE")},
		},
		SseSpecification:    &ddb.CfnGlobalTable_SSESpecificationProperty{SseEnabled: yes, SseType: str("KMS")},
		StreamSpecification: &ddb.CfnGlobalTable_StreamSpecificationProperty{StreamViewType: str("NEW_AND_OLD_IMAGES")},
		Replicas:            replicas,
	}).ApplyRemovalPolicy(retained, nil)
}

func keyTableReplica(region, keyARN string) *ddb.CfnGlobalTable_ReplicaSpecificationProperty {
	return &ddb.CfnGlobalTable_ReplicaSpecificationProperty{
		Region:                           &region,
		DeletionProtectionEnabled:        yes,
		PointInTimeRecoverySpecification: &ddb.CfnGlobalTable_PointInTimeRecoverySpecificationProperty{PointInTimeRecoveryEnabled: yes},
		SseSpecification:                 &ddb.CfnGlobalTable_ReplicaSSESpecificationProperty{KmsMasterKeyId: &keyARN},
	}
}

func tableProps(name string, key awskms.IKey) *ddb.TableProps {
	return &ddb.TableProps{
		TableName:                        &name,
		PartitionKey:                     textAttribute(names.AttrPartition),
		SortKey:                          textAttribute(names.AttrSort),
		BillingMode:                      ddb.BillingMode_PAY_PER_REQUEST,
		EncryptionKey:                    key,
		PointInTimeRecoverySpecification: &ddb.PointInTimeRecoverySpecification{PointInTimeRecoveryEnabled: yes},
		DeletionProtection:               yes,
		RemovalPolicy:                    retained,
	}
}

func textAttribute(name string) *ddb.Attribute {
	return &ddb.Attribute{Name: &name, Type: ddb.AttributeType_STRING}
}
