package loadbalancer

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"

	"github.com/mooring-project/mooring/pkg/aws/internal/awsapi"
)

const (
	proxyPolicy     = "k8s-proxyprotocol-enabled"
	tlsPolicyPrefix = "k8s-SSLNegotiationPolicy-"
)

func classicListener(l listener) elbtypes.Listener {
	return elbtypes.Listener{
		LoadBalancerPort: l.port, Protocol: &l.protocol, SSLCertificateId: optional(l.certificate),
		InstancePort: &l.backend.nodePort, InstanceProtocol: &l.backend.protocol,
	}
}

func listenerOf(l elbtypes.Listener) listener {
	return listener{
		port: l.LoadBalancerPort, protocol: strings.ToUpper(aws.ToString(l.Protocol)), certificate: aws.ToString(l.SSLCertificateId),
		backend: backend{protocol: strings.ToUpper(aws.ToString(l.InstanceProtocol)), nodePort: aws.ToInt32(l.InstancePort)},
	}
}

// ensureListeners replaces the listeners that differ, since AWS can change only their certificate.
func (c *classicPass) ensureListeners(ctx context.Context) error {
	// policies has an entry for each listener that stays.
	policies := map[int32][]string{}
	var stale []int32
	for _, description := range c.lb.ListenerDescriptions {
		have := listenerOf(valueOf(description.Listener))
		stays, err := c.adaptListener(ctx, have)
		switch {
		case err != nil:
			return err
		case stays:
			policies[have.port] = description.PolicyNames
		default:
			stale = append(stale, have.port)
		}
	}
	if len(stale) > 0 {
		input := &elb.DeleteLoadBalancerListenersInput{LoadBalancerName: c.lb.LoadBalancerName, LoadBalancerPorts: stale}
		if err := write(ctx, c.pass, c.cloud.ELB.DeleteLoadBalancerListeners, input); err != nil {
			return err
		}
	}
	missing := slices.DeleteFunc(slices.Clone(c.spec.listeners), func(l listener) bool { _, stays := policies[l.port]; return stays })
	if len(missing) > 0 {
		input := &elb.CreateLoadBalancerListenersInput{LoadBalancerName: c.lb.LoadBalancerName, Listeners: convert(missing, classicListener)}
		if err := write(ctx, c.pass, c.cloud.ELB.CreateLoadBalancerListeners, input); err != nil {
			return errors.Join(err, c.restoreListeners(ctx, stale))
		}
	}
	if err := c.ensureTLSPolicy(ctx, policies); err != nil {
		return err
	}
	return c.ensureProxyProtocol(ctx)
}

// restoreListeners puts back those that were deleted for replacements which AWS refused, so that their ports go on serving.
func (c *classicPass) restoreListeners(ctx context.Context, deleted []int32) error {
	var errs []error
	for _, description := range c.lb.ListenerDescriptions {
		old, name := listenerOf(valueOf(description.Listener)), c.lb.LoadBalancerName
		stillServed := slices.ContainsFunc(c.spec.listeners, func(l listener) bool { return l.port == old.port && l.backend.nodePort == old.backend.nodePort })
		if !stillServed || !slices.Contains(deleted, old.port) {
			continue
		}
		err := write(ctx, c.pass, c.cloud.ELB.CreateLoadBalancerListeners,
			&elb.CreateLoadBalancerListenersInput{LoadBalancerName: name, Listeners: []elbtypes.Listener{classicListener(old)}})
		if err == nil && len(description.PolicyNames) > 0 {
			err = write(ctx, c.pass, c.cloud.ELB.SetLoadBalancerPoliciesOfListener,
				&elb.SetLoadBalancerPoliciesOfListenerInput{LoadBalancerName: name, LoadBalancerPort: old.port, PolicyNames: description.PolicyNames})
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// adaptListener reports whether a listener can stay. It changes a certificate
// in place where IAM allows, which drops no connection.
func (c *classicPass) adaptListener(ctx context.Context, have listener) (stays bool, err error) {
	i := slices.IndexFunc(c.spec.listeners, func(l listener) bool {
		return l.port == have.port && l.protocol == have.protocol && l.backend == have.backend
	})
	if i < 0 {
		return false, nil
	}
	want := c.spec.listeners[i].certificate
	if want == "" || want == have.certificate {
		return true, nil
	}
	err = write(ctx, c.pass, c.cloud.ELB.SetLoadBalancerListenerSSLCertificate, &elb.SetLoadBalancerListenerSSLCertificateInput{
		LoadBalancerName: c.lb.LoadBalancerName, LoadBalancerPort: have.port, SSLCertificateId: &want,
	})
	if errors.Is(err, awsapi.ErrDenied) {
		return false, nil
	}
	return err == nil, err
}

func (c *classicPass) ensurePolicy(ctx context.Context, name, policyType, attribute, value string) error {
	if slices.Contains(valueOf(c.lb.Policies).OtherPolicies, name) {
		return nil
	}
	return awsapi.Ignore(awsapi.ErrDuplicate, write(ctx, c.pass, c.cloud.ELB.CreateLoadBalancerPolicy, &elb.CreateLoadBalancerPolicyInput{
		LoadBalancerName: c.lb.LoadBalancerName, PolicyName: &name, PolicyTypeName: &policyType,
		PolicyAttributes: []elbtypes.PolicyAttribute{{AttributeName: &attribute, AttributeValue: &value}},
	}))
}

func (c *classicPass) ensureTLSPolicy(ctx context.Context, policies map[int32][]string) error {
	name := tlsPolicyPrefix + c.spec.TLSPolicy
	lacking := slices.DeleteFunc(slices.Clone(c.spec.listeners), func(l listener) bool {
		return l.certificate == "" || slices.Contains(policies[l.port], name)
	})
	if c.spec.TLSPolicy == "" || len(lacking) == 0 {
		return nil
	}
	if err := c.ensurePolicy(ctx, name, "SSLNegotiationPolicyType", "Reference-Security-Policy", c.spec.TLSPolicy); err != nil {
		return err
	}
	for _, l := range lacking {
		input := &elb.SetLoadBalancerPoliciesOfListenerInput{LoadBalancerName: c.lb.LoadBalancerName, LoadBalancerPort: l.port, PolicyNames: []string{name}}
		if err := write(ctx, c.pass, c.cloud.ELB.SetLoadBalancerPoliciesOfListener, input); err != nil {
			return err
		}
	}
	return nil
}

// ensureProxyProtocol puts its policy on exactly the node ports that should have it, and leaves other policies alone.
func (c *classicPass) ensureProxyProtocol(ctx context.Context) error {
	have, want := map[int32][]string{}, map[int32][]string{}
	for _, server := range c.lb.BackendServerDescriptions {
		port := aws.ToInt32(server.InstancePort)
		have[port], want[port] = server.PolicyNames, append([]string{}, without(server.PolicyNames, []string{proxyPolicy})...)
	}
	if c.spec.ProxyProtocol {
		if err := c.ensurePolicy(ctx, proxyPolicy, "ProxyProtocolPolicyType", "ProxyProtocol", "true"); err != nil {
			return err
		}
		for _, l := range c.spec.listeners {
			want[l.backend.nodePort] = append(want[l.backend.nodePort], proxyPolicy)
		}
	}
	for _, port := range sortedKeys(want) {
		if sameSet(have[port], want[port]) {
			continue
		}
		input := &elb.SetLoadBalancerPoliciesForBackendServerInput{LoadBalancerName: c.lb.LoadBalancerName, InstancePort: &port, PolicyNames: want[port]}
		if err := write(ctx, c.pass, c.cloud.ELB.SetLoadBalancerPoliciesForBackendServer, input); err != nil {
			return err
		}
	}
	return nil
}
