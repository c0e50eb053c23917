package stacks

import (
	apigw "github.com/aws/aws-cdk-go/awscdk/v2/awsapigateway"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscertificatemanager"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsroute53"
	waf "github.com/aws/aws-cdk-go/awscdk/v2/awswafv2"
	"github.com/aws/constructs-go/constructs/v10"

	"sluice/infra/stage"
)

func newFirewall(stack constructs.Construct, s stage.Settings, guarded apigw.Stage) {
	scope := group(stack, "Firewall")
	acl := waf.NewCfnWebACL(scope, str("Rules"), &waf.CfnWebACLProps{
		Scope:            str("REGIONAL"),
		DefaultAction:    &waf.CfnWebACL_DefaultActionProperty{Allow: &waf.CfnWebACL_AllowActionProperty{}},
		VisibilityConfig: firewallMetric(apiName(s)),
		Rules: []any{
			managedRules(0, "AWSManagedRulesAmazonIpReputationList"),
			managedRules(1, "AWSManagedRulesKnownBadInputsRuleSet"),
			// These would refuse honest requests: payment files are large and often XML, bodies hold
			// URLs and free text, and a bank's client may send no User-Agent.
			managedRules(2, "AWSManagedRulesCommonRuleSet",
				"SizeRestrictions_BODY", "CrossSiteScripting_BODY", "GenericLFI_BODY", "GenericRFI_BODY", "NoUserAgent_HEADER"),
		},
	})
	waf.NewCfnWebACLAssociation(scope, str("Association"), &waf.CfnWebACLAssociationProps{
		ResourceArn: guarded.StageArn(), WebAclArn: acl.AttrArn(),
	})
}

func managedRules(priority int, name string, onlyCounted ...string) *waf.CfnWebACL_RuleProperty {
	rules := &waf.CfnWebACL_ManagedRuleGroupStatementProperty{VendorName: str("AWS"), Name: &name}
	var overrides []any
	for _, rule := range onlyCounted {
		overrides = append(overrides, &waf.CfnWebACL_RuleActionOverrideProperty{
			Name: &rule, ActionToUse: &waf.CfnWebACL_RuleActionProperty{Count: &waf.CfnWebACL_CountActionProperty{}},
		})
	}
	if overrides != nil {
		rules.RuleActionOverrides = overrides
	}
	return &waf.CfnWebACL_RuleProperty{
		Name:             &name,
		Priority:         num(priority),
		Statement:        &waf.CfnWebACL_StatementProperty{ManagedRuleGroupStatement: rules},
		OverrideAction:   &waf.CfnWebACL_OverrideActionProperty{None: map[string]any{}},
		VisibilityConfig: firewallMetric(name),
	}
}

// firewallMetric keeps no samples of requests, which would show callers' keys.
func firewallMetric(name string) *waf.CfnWebACL_VisibilityConfigProperty {
	return &waf.CfnWebACL_VisibilityConfigProperty{MetricName: &name, CloudWatchMetricsEnabled: yes, SampledRequestsEnabled: no}
}

func newDomain(stack constructs.Construct, d stage.Domain, api apigw.RestApi) {
	scope := group(stack, "Domain")
	domain := api.AddDomainName(str("Domain"), &apigw.DomainNameOptions{
		DomainName:     &d.Name,
		Certificate:    awscertificatemanager.Certificate_FromCertificateArn(scope, str("Certificate"), &d.CertificateARN),
		EndpointType:   apigw.EndpointType_REGIONAL,
		SecurityPolicy: apigw.SecurityPolicy_TLS_1_2,
	})
	output(stack, "DomainTarget", domain.DomainNameAliasDomainName())
	if d.HostedZoneID == "" {
		return
	}
	awsroute53.NewCfnRecordSet(scope, str("Record"), &awsroute53.CfnRecordSetProps{
		HostedZoneId: &d.HostedZoneID,
		Name:         &d.Name,
		Type:         str("A"),
		AliasTarget: &awsroute53.CfnRecordSet_AliasTargetProperty{
			DnsName: domain.DomainNameAliasDomainName(), HostedZoneId: domain.DomainNameAliasHostedZoneId(),
		},
	})
}
