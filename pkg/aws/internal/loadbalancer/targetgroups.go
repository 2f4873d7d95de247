package loadbalancer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/mooring-project/mooring/pkg/aws/internal/annotations"
)

// ensureTargetGroup returns the ARN of a filled target group for the backend. The one in use is preferred.
func (n *networkPass) ensureTargetGroup(ctx context.Context, b backend, inUse string) (arn string, err error) {
	for _, r := range n.own.targetGroups {
		if backendOf(n.snap.targetGroups[r.ID]) == b && (arn == "" || r.ID == inUse) {
			arn = r.ID
		}
	}
	if arn == "" {
		arn, err = n.createTargetGroup(ctx, b)
	} else {
		err = n.ensureHealthCheck(ctx, n.snap.targetGroups[arn])
	}
	if err != nil {
		return "", err
	}
	if err := n.ensureGroupAttributes(ctx, arn); err != nil {
		return "", err
	}
	return arn, n.ensureTargets(ctx, arn)
}

func (n *networkPass) createTargetGroup(ctx context.Context, b backend) (string, error) {
	name, h, m := n.inventory.naming.targetGroup(n.service, b), n.spec.health, n.newTags()
	if n.snap.names.Has(name) {
		return "", fmt.Errorf("a target group named %s exists, but its tags or its VPC do not show it to be this Service's", name)
	}
	input := &elbv2.CreateTargetGroupInput{
		Name: &name, VpcId: &n.cloud.VPC, TargetType: elbv2types.TargetTypeEnumInstance,
		Protocol: elbv2types.ProtocolEnum(b.protocol), Port: &b.nodePort, Tags: networkTagList(m),
		HealthCheckProtocol: elbv2types.ProtocolEnum(h.Protocol), HealthCheckPort: &h.Port, HealthCheckPath: optional(h.Path),
		HealthCheckIntervalSeconds: &h.Interval, HealthyThresholdCount: &h.Healthy, UnhealthyThresholdCount: &h.Unhealthy,
		HealthCheckTimeoutSeconds: timeoutWithin(h.Interval, defaultCheckTimeout),
	}
	if b.ipv6 {
		input.IpAddressType = elbv2types.TargetGroupIpAddressTypeEnumIpv6
	}
	out, err := send(ctx, n.pass, n.cloud.ELBv2.CreateTargetGroup, input)
	if err != nil {
		return "", err
	}
	if len(out.TargetGroups) == 0 {
		return "", errors.New("the reply to CreateTargetGroup has no target group")
	}
	return n.created(aws.ToString(out.TargetGroups[0].TargetGroupArn), kindTargetGroup, m), nil
}

// defaultCheckTimeout is the longest that AWS gives a health check by default.
const defaultCheckTimeout = 10

// timeoutWithin returns a timeout only if the current one is too long for the interval.
func timeoutWithin(interval, current int32) *int32 {
	if current <= interval {
		return nil
	}
	return aws.Int32(interval - 1)
}

// ensureHealthCheck changes the check in place, so that the targets stay.
func (n *networkPass) ensureHealthCheck(ctx context.Context, group *elbv2types.TargetGroup) error {
	h := n.spec.health
	have := annotations.Health{
		Protocol: string(group.HealthCheckProtocol), Port: aws.ToString(group.HealthCheckPort), Interval: aws.ToInt32(group.HealthCheckIntervalSeconds),
		Healthy: aws.ToInt32(group.HealthyThresholdCount), Unhealthy: aws.ToInt32(group.UnhealthyThresholdCount),
	}
	if have.Protocol != tcp {
		have.Path = aws.ToString(group.HealthCheckPath)
	}
	if have == h {
		return nil
	}
	return write(ctx, n.pass, n.cloud.ELBv2.ModifyTargetGroup, &elbv2.ModifyTargetGroupInput{
		TargetGroupArn:      group.TargetGroupArn,
		HealthCheckProtocol: elbv2types.ProtocolEnum(h.Protocol), HealthCheckPort: &h.Port, HealthCheckPath: optional(h.Path),
		HealthCheckIntervalSeconds: &h.Interval, HealthyThresholdCount: &h.Healthy, UnhealthyThresholdCount: &h.Unhealthy,
		HealthCheckTimeoutSeconds: timeoutWithin(h.Interval, aws.ToInt32(group.HealthCheckTimeoutSeconds)),
	})
}

// ensureGroupAttributes touches only the attributes that the annotation names, since operators set these by hand too.
func (n *networkPass) ensureGroupAttributes(ctx context.Context, arn string) error {
	if len(n.spec.GroupAttributes) == 0 {
		return nil
	}
	out, err := n.cloud.ELBv2.DescribeTargetGroupAttributes(ctx, &elbv2.DescribeTargetGroupAttributesInput{TargetGroupArn: &arn})
	if err != nil {
		return err
	}
	var changed []elbv2types.TargetGroupAttribute
	for _, key := range sortedKeys(n.spec.GroupAttributes) {
		value := n.spec.GroupAttributes[key]
		if !slices.ContainsFunc(out.Attributes, func(a elbv2types.TargetGroupAttribute) bool {
			return aws.ToString(a.Key) == key && aws.ToString(a.Value) == value
		}) {
			changed = append(changed, elbv2types.TargetGroupAttribute{Key: &key, Value: &value})
		}
	}
	if len(changed) == 0 {
		return nil
	}
	return write(ctx, n.pass, n.cloud.ELBv2.ModifyTargetGroupAttributes, &elbv2.ModifyTargetGroupAttributesInput{TargetGroupArn: &arn, Attributes: changed})
}

func (p *pass) ensureTargets(ctx context.Context, arn string) error {
	listed, err := p.inventory.targets(ctx, arn)
	if err != nil {
		return err
	}
	ports := map[string]*int32{}
	for _, target := range listed {
		if valueOf(target.TargetHealth).State != elbv2types.TargetHealthStateEnumDraining {
			ports[targetID(target)] = target.Target.Port
		}
	}
	targets := func(ids []string) []elbv2types.TargetDescription {
		return convert(ids, func(id string) elbv2types.TargetDescription {
			return elbv2types.TargetDescription{Id: &id, Port: ports[id]}
		})
	}
	add, remove := p.fleet.change(sortedKeys(ports))
	err = p.changeMembers(ctx, add, func(ids []string) error {
		return write(ctx, p, p.cloud.ELBv2.RegisterTargets, &elbv2.RegisterTargetsInput{TargetGroupArn: &arn, Targets: targets(ids)})
	})
	if err != nil {
		return err
	}
	return p.changeMembers(ctx, remove, func(ids []string) error {
		return write(ctx, p, p.cloud.ELBv2.DeregisterTargets, &elbv2.DeregisterTargetsInput{TargetGroupArn: &arn, Targets: targets(ids)})
	})
}
