package stacks

import (
	"crypto/sha256"
	"fmt"

	"github.com/aws/aws-cdk-go/awscdk/v2/awsdax"
	"github.com/aws/constructs-go/constructs/v10"

	"sluice/infra/stage"
)

const daxTLSPort = 9111

// cacheName fits DAX's 20 characters. It changes with the node type, since that replaces the cluster.
func cacheName(s stage.Settings) string {
	sum := sha256.Sum256([]byte(s.Name.Prefix() + s.DAXNodeType))
	return fmt.Sprintf("sluice-%.6s-%x", s.Name, sum[:3])
}

// newCache makes a DAX cluster that can only read the state table, and returns its daxs:// endpoint.
func newCache(stack constructs.Construct, a access, n *network) *string {
	scope := group(stack, "Cache")
	role := newRole(scope, "dax", "Lets DAX read the state table",
		allow(a.stateTable(), append([]string{"dynamodb:DescribeTable"}, getItems...)...),
		allow(a.storageKey, "kms:Decrypt").when("StringEquals", "kms:ViaService", "dynamodb."+region()+".amazonaws.com"),
	)
	subnets := awsdax.NewCfnSubnetGroup(scope, str("Subnets"), &awsdax.CfnSubnetGroupProps{
		Description: str("Private subnets"), SubnetIds: &n.private,
	})
	parameters := awsdax.NewCfnParameterGroup(scope, str("Parameters"), &awsdax.CfnParameterGroupProps{
		Description:         str("Writes bypass DAX, so items live for a second and queries are not cached"),
		ParameterNameValues: map[string]any{"record-ttl-millis": "1000", "query-ttl-millis": "0"},
	})
	return awsdax.NewCfnCluster(scope, str("Cluster"), &awsdax.CfnClusterProps{
		ClusterName:                   str(cacheName(a.Settings)),
		NodeType:                      &a.DAXNodeType,
		ReplicationFactor:             num(zones),
		IamRoleArn:                    role.RoleArn(),
		SubnetGroupName:               subnets.Ref(),
		ParameterGroupName:            parameters.Ref(),
		SecurityGroupIds:              &[]*string{n.openToFunctions(scope, "Sluice DAX cluster", daxTLSPort)},
		ClusterEndpointEncryptionType: str("TLS"),
		SseSpecification:              &awsdax.CfnCluster_SSESpecificationProperty{SseEnabled: yes},
	}).AttrClusterDiscoveryEndpointUrl()
}
