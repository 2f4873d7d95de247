package loadbalancer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/mooring-project/mooring/internal/cluster"
	"github.com/mooring-project/mooring/pkg/aws/internal/tags"
	"github.com/mooring-project/mooring/pkg/scope"
)

// managedGroup returns the id of the Service's own security group, if it has one. One that is attached comes first.
func (p *pass) managedGroup() string {
	id := ""
	for _, r := range p.own.groups {
		classic := strings.HasPrefix(aws.ToString(p.snap.groups[r.ID].Description), "Security group for")
		if classic != p.spec.Network && (id == "" || p.own.front != nil && slices.Contains(p.own.front.Uses, r.ID)) {
			id = r.ID
		}
	}
	return id
}

// ensureGroup gives the Service a security group that lets in its source ranges and nothing else.
func (p *pass) ensureGroup(ctx context.Context, ipv6 bool) (id string, err error) {
	var current []rule
	if id = p.managedGroup(); id != "" {
		current = rulesIn(id, p.snap.groups[id].IpPermissions)
	} else if id, err = p.createGroup(ctx); err != nil {
		return "", err
	}
	sources := p.spec.sourcesIn(false)
	if ipv6 {
		sources = append(sources, p.spec.sourcesIn(true)...)
	}
	var want []permission
	for _, source := range sources {
		want = append(want, pathMTU(id, source))
		for _, l := range p.spec.listeners {
			for _, protocol := range transports(l.protocol) {
				want = append(want, permission{id, protocol, l.port, l.port, source})
			}
		}
	}
	have := convert(current, func(r rule) permission { return r.permission })
	plain := func(p permission) rule { return rule{permission: p} }
	// What is no longer allowed goes even if the rest cannot be added.
	added := p.addRules(ctx, convert(without(want, have), plain))
	if unwanted := convert(without(have, want), plain); len(unwanted) > 0 {
		if err := p.change(func() error { return firstFailure(revoke(ctx, p.cloud.EC2, unwanted)) }); err != nil {
			return "", err
		}
	}
	return id, added
}

func (p *pass) addRules(ctx context.Context, rules []rule) error {
	if len(rules) == 0 {
		return nil
	}
	return p.change(func() error { return firstFailure(authorize(ctx, p.cloud.EC2, rules)) })
}

func (p *pass) createGroup(ctx context.Context) (string, error) {
	name, description := networkGroupName(p.inventory.naming.flagName, p.service), networkGroupDescription
	if !p.spec.Network {
		name = classicGroupPrefix + p.name()
		description = fmt.Sprintf("Security group for Kubernetes ELB %s (%s)", p.name(), cluster.ServiceKey(p.service))
	}
	for id, group := range p.snap.groups {
		if aws.ToString(group.GroupName) == name {
			return "", fmt.Errorf("security group %s is named %s, but its tags do not show it to be this Service's", id, name)
		}
	}
	m := p.newTags()
	delete(m, tags.ServiceName)
	out, err := send(ctx, p, p.cloud.EC2.CreateSecurityGroup, &ec2.CreateSecurityGroupInput{
		GroupName: &name, Description: &description, VpcId: &p.cloud.VPC,
		TagSpecifications: []ec2types.TagSpecification{{ResourceType: ec2types.ResourceTypeSecurityGroup, Tags: m.EC2()}},
	})
	if err != nil {
		return "", err
	}
	return p.created(aws.ToString(out.GroupId), kindGroup, m), nil
}

func (p *pass) created(id string, kind scope.Kind, m tags.Map) string {
	p.inventory.journal.created(id, kind, m)
	return id
}
