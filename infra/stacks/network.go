package stacks

import (
	"fmt"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	ec2 "github.com/aws/aws-cdk-go/awscdk/v2/awsec2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/constructs-go/constructs/v10"

	"sluice/infra/stage"
)

const (
	zones     = 3
	httpsPort = 443
	anywhere  = "0.0.0.0/0"
)

// joinNetwork is what Lambda needs to attach a function to a VPC. The condition denies it to the function's own code.
var joinNetwork = allow("*", "ec2:CreateNetworkInterface", "ec2:DescribeNetworkInterfaces", "ec2:DescribeSubnets",
	"ec2:DeleteNetworkInterface", "ec2:AssignPrivateIpAddresses", "ec2:UnassignPrivateIpAddresses").
	when("Null", "lambda:SourceFunctionArn", "true")

// network is a VPC with a private subnet and a NAT gateway in each of three zones. It is built from plain
// resources because the CDK's Vpc looks up an account's zones, and synth must work without credentials.
type network struct {
	scope     constructs.Construct
	vpc       *string
	private   []*string // subnets
	functions *string   // the security group of the functions
}

func newNetwork(stack constructs.Construct, s stage.Settings) *network {
	scope := group(stack, "Network")
	vpc := ec2.NewCfnVPC(scope, str("Vpc"), &ec2.CfnVPCProps{
		CidrBlock: str("10.0.0.0/16"), EnableDnsHostnames: yes, EnableDnsSupport: yes,
	})
	n := &network{scope: scope, vpc: vpc.Ref()}
	n.logRejections(s)

	gateway := ec2.NewCfnInternetGateway(scope, str("Gateway"), nil)
	attached := ec2.NewCfnVPCGatewayAttachment(scope, str("Attachment"), &ec2.CfnVPCGatewayAttachmentProps{
		VpcId: n.vpc, InternetGatewayId: gateway.Ref(),
	})
	var addresses []*string
	var privateRoutes []any
	for zone := range zones {
		public := n.newSubnet("Public", zone, fmt.Sprintf("10.0.%d.0/24", zone))
		route := public.routeOut(ec2.CfnRouteProps{GatewayId: gateway.Ref()})
		route.AddResourceDependency(attached, nil)

		address := ec2.NewCfnEIP(public.scope, str("Address"), &ec2.CfnEIPProps{Domain: str("vpc")})
		if s.FixedEgress {
			address.ApplyRemovalPolicy(retained, nil) // banks have it on their allow lists
		}
		nat := ec2.NewCfnNatGateway(public.scope, str("Nat"), &ec2.CfnNatGatewayProps{SubnetId: public.id, AllocationId: address.AttrAllocationId()})
		nat.AddResourceDependency(route, nil)

		private := n.newSubnet("Private", zone, fmt.Sprintf("10.0.%d.0/20", 16*(zone+1)))
		private.routeOut(ec2.CfnRouteProps{NatGatewayId: nat.Ref()})
		n.private = append(n.private, private.id)
		addresses, privateRoutes = append(addresses, address.Ref()), append(privateRoutes, private.routes)
	}
	if s.FixedEgress {
		output(stack, "EgressAddresses", awscdk.Fn_Join(str(","), &addresses))
	}

	// Outbound traffic is open, since a tenant's gateway may listen on any port.
	n.functions = ec2.NewCfnSecurityGroup(scope, str("Functions"), &ec2.CfnSecurityGroupProps{
		GroupDescription: str("Sluice functions"), VpcId: n.vpc,
	}).AttrGroupId()
	n.addEndpoints(privateRoutes)
	return n
}

type subnet struct {
	scope      constructs.Construct
	id, routes *string
}

func (n *network) newSubnet(kind string, zone int, block string) subnet {
	scope := group(n.scope, fmt.Sprint(kind, zone+1))
	id := ec2.NewCfnSubnet(scope, str("Subnet"), &ec2.CfnSubnetProps{
		VpcId: n.vpc, CidrBlock: &block, AvailabilityZone: awscdk.Fn_Select(num(zone), awscdk.Fn_GetAzs(nil)),
	}).Ref()
	routes := ec2.NewCfnRouteTable(scope, str("Routes"), &ec2.CfnRouteTableProps{VpcId: n.vpc}).Ref()
	ec2.NewCfnSubnetRouteTableAssociation(scope, str("Association"), &ec2.CfnSubnetRouteTableAssociationProps{SubnetId: id, RouteTableId: routes})
	return subnet{scope, id, routes}
}

func (s subnet) routeOut(through ec2.CfnRouteProps) ec2.CfnRoute {
	through.RouteTableId, through.DestinationCidrBlock = s.routes, str(anywhere)
	return ec2.NewCfnRoute(s.scope, str("Out"), &through)
}

// addEndpoints keeps calls to AWS off the NAT gateways, which charge over four times as much for a byte.
func (n *network) addEndpoints(routes []any) {
	add := func(service string, props ec2.CfnVPCEndpointProps) {
		props.VpcId, props.ServiceName = n.vpc, str("com.amazonaws."+region()+"."+service)
		ec2.NewCfnVPCEndpoint(n.scope, &service, &props)
	}
	for _, service := range []string{"dynamodb", "s3"} {
		add(service, ec2.CfnVPCEndpointProps{VpcEndpointType: str("Gateway"), RouteTableIds: &routes})
	}
	subnets := make([]any, len(n.private))
	for i, id := range n.private {
		subnets[i] = id
	}
	guard := n.openToFunctions(n.scope, "Sluice VPC endpoints", httpsPort)
	for _, service := range []string{"kinesis-streams", "sqs", "kms", "ssm"} {
		add(service, ec2.CfnVPCEndpointProps{
			VpcEndpointType: str("Interface"), PrivateDnsEnabled: yes, SubnetIds: &subnets, SecurityGroupIds: &[]any{guard},
		})
	}
}

// openToFunctions returns a security group that admits the functions to one port.
func (n *network) openToFunctions(scope constructs.Construct, description string, port int) *string {
	return ec2.NewCfnSecurityGroup(scope, str("Guard"), &ec2.CfnSecurityGroupProps{
		GroupDescription: &description,
		VpcId:            n.vpc,
		SecurityGroupIngress: []any{&ec2.CfnSecurityGroup_IngressProperty{
			IpProtocol: str("tcp"), FromPort: num(port), ToPort: num(port), SourceSecurityGroupId: n.functions,
		}},
	}).AttrGroupId()
}

func (n *network) logRejections(s stage.Settings) {
	scope := group(n.scope, "FlowLog")
	logs := newLogGroup(scope, "/sluice/"+string(s.Name)+"/network")
	role := newRole(scope, "vpc-flow-logs", "Logs rejected connections",
		allow(*logs.LogGroupArn(), "logs:CreateLogStream", "logs:PutLogEvents", "logs:DescribeLogGroups", "logs:DescribeLogStreams"))
	ec2.NewCfnFlowLog(scope, str("Rejections"), &ec2.CfnFlowLogProps{
		ResourceId: n.vpc, ResourceType: str("VPC"), TrafficType: str("REJECT"),
		LogGroupName: logs.LogGroupName(), DeliverLogsPermissionArn: role.RoleArn(),
	})
}

// place moves a function into the private subnets, once their routes and endpoints work.
func (n *network) place(function awslambda.Function) {
	resource := function.Node().DefaultChild().(awslambda.CfnFunction)
	resource.SetVpcConfig(&awslambda.CfnFunction_VpcConfigProperty{SubnetIds: &n.private, SecurityGroupIds: &[]*string{n.functions}})
	resource.Node().AddDependency(n.scope)
}
