package explain

import (
	"regexp"

	"github.com/mooring-project/mooring/internal/cli/terminal"
	"github.com/mooring-project/mooring/pkg/scope"
)

// AWS's ids say what they name, and it has a command line to copy. NSX has none.
var (
	networkBalancerARN = regexp.MustCompile(`^arn:[a-z-]+:elasticloadbalancing:([a-z0-9-]+):\d+:loadbalancer/net/`)
	securityGroupID    = regexp.MustCompile(`^sg-[0-9a-f]+$`)
)

func unprotectCommand(r *scope.Resource) string {
	arn := networkBalancerARN.FindStringSubmatch(r.ID)
	if arn == nil {
		return ""
	}
	return terminal.Command("aws", "elbv2", "modify-load-balancer-attributes", "--region", arn[1], "--load-balancer-arn", r.ID,
		"--attributes", "Key=deletion_protection.enabled,Value=false")
}

// usersCommand lists the users that an inventory does not.
func usersCommand(r *scope.Resource) string {
	if !securityGroupID.MatchString(r.ID) {
		return ""
	}
	return terminal.Command("aws", "ec2", "describe-network-interfaces", "--filters", "Name=group-id,Values="+r.ID)
}
