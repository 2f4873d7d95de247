package awssim

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
)

// A policy allows what matches allow, unless it matches deny. Both take lower case.
type policy struct{ allow, deny *regexp.Regexp }

// Deny refuses IAM actions such as "elasticloadbalancing:DescribeTags" or "ec2:Delete*".
func (s *Sim) Deny(actions ...string) (undo func()) { return s.restrict([]string{"*"}, actions) }

// EnforcePolicy refuses every action that an IAM policy document does not
// allow. It reads the action lists only: an Allow counts whatever its Resource
// and Condition say, and so does a Deny. Assuming a role stays allowed.
func (s *Sim) EnforcePolicy(document []byte) (undo func(), err error) {
	var parsed struct {
		Statement oneOrMany[struct {
			Effect string
			Action oneOrMany[string]
		}]
	}
	if err := json.Unmarshal(document, &parsed); err != nil {
		return nil, fmt.Errorf("read IAM policy: %w", err)
	}
	if len(parsed.Statement) == 0 {
		return nil, errors.New("read IAM policy: it has no Statement")
	}
	actions := map[string][]string{"Allow": {assumeRole}, "Deny": nil}
	for i, statement := range parsed.Statement {
		if _, known := actions[statement.Effect]; !known || len(statement.Action) == 0 {
			return nil, fmt.Errorf("read IAM policy: statement %d needs an Action, and an Effect of Allow or Deny", i+1)
		}
		actions[statement.Effect] = append(actions[statement.Effect], statement.Action...)
	}
	return s.restrict(actions["Allow"], actions["Deny"]), nil
}

// EnforceUpstreamPolicy enforces the control-plane policy that cloud-provider-aws documents.
func (s *Sim) EnforceUpstreamPolicy() (undo func()) {
	allowed := []string{assumeRole}
	for service, actions := range upstreamActions {
		for action := range strings.FieldsSeq(actions) {
			allowed = append(allowed, service+":"+action)
		}
	}
	return s.restrict(allowed, nil)
}

const assumeRole = "sts:AssumeRole*"

// upstreamActions leaves out the services that the proxy does not serve.
var upstreamActions = map[string]string{
	"ec2": `AttachVolume AuthorizeSecurityGroupIngress CreateRoute CreateSecurityGroup CreateTags CreateVolume
		DeleteRoute DeleteSecurityGroup DeleteVolume DescribeAvailabilityZones DescribeInstanceTopology
		DescribeInstances DescribeRegions DescribeRouteTables DescribeSecurityGroups DescribeSubnets
		DescribeVolumes DescribeVpcs DetachVolume ModifyInstanceAttribute ModifyVolume RevokeSecurityGroupIngress`,
	"elasticloadbalancing": `AddTags ApplySecurityGroupsToLoadBalancer AttachLoadBalancerToSubnets ConfigureHealthCheck
		CreateListener CreateLoadBalancer CreateLoadBalancerListeners CreateLoadBalancerPolicy CreateTargetGroup
		DeleteListener DeleteLoadBalancer DeleteLoadBalancerListeners DeleteTargetGroup
		DeregisterInstancesFromLoadBalancer DeregisterTargets DescribeListeners DescribeLoadBalancerAttributes
		DescribeLoadBalancerPolicies DescribeLoadBalancers DescribeTargetGroups DescribeTargetHealth
		DetachLoadBalancerFromSubnets ModifyListener ModifyLoadBalancerAttributes ModifyTargetGroup
		RegisterInstancesWithLoadBalancer RegisterTargets SetLoadBalancerPoliciesForBackendServer
		SetLoadBalancerPoliciesOfListener`,
}

func (s *Sim) restrict(allow, deny []string) (undo func()) {
	lower := func(actions []string) *regexp.Regexp {
		return wildcards(strings.Fields(strings.ToLower(strings.Join(actions, " "))))
	}
	p := &policy{allow: lower(allow), deny: lower(deny)}
	defer s.lock()()
	s.policies[p] = struct{}{}
	return func() {
		defer s.lock()()
		delete(s.policies, p)
	}
}

func (s *Sim) authorize(call Call) error {
	if call.Action == "GetCallerIdentity" {
		return nil // No policy can refuse it.
	}
	defer s.lock()()
	for _, action := range call.IAMActions() {
		for p := range s.policies {
			if name := strings.ToLower(action); !p.allow.MatchString(name) || p.deny.MatchString(name) {
				return s.denied(call.Service, action)
			}
		}
	}
	return nil
}

func (s *Sim) denied(service Service, action string) error {
	message := fmt.Sprintf("User: arn:aws:iam::%s:user/awssim is not authorized to perform: %s because no identity-based policy allows the %[2]s action",
		s.AccountID, action)
	if service == EC2 {
		return &refusal{http.StatusForbidden, "UnauthorizedOperation", "You are not authorized to perform this operation. " + message}
	}
	return &refusal{http.StatusForbidden, "AccessDenied", message}
}

// oneOrMany reads a JSON array, or a lone value in its place.
type oneOrMany[T any] []T

func (o *oneOrMany[T]) UnmarshalJSON(data []byte) error {
	if !strings.HasPrefix(string(data), "[") {
		data = []byte("[" + string(data) + "]")
	}
	return json.Unmarshal(data, (*[]T)(o))
}
