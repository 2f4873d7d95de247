// Package annotations declares and reads the annotations of a Service on AWS.
package annotations

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mooring-project/mooring/pkg/aws/internal/tags"
)

// Prefix starts the name of every annotation here.
const Prefix = "service.beta.kubernetes.io/aws-load-balancer-"

// The annotations that other packages name in messages.
const (
	Type             = Prefix + "type"
	Internal         = Prefix + "internal"
	Subnets          = Prefix + "subnets"
	SecurityGroups   = Prefix + "security-groups"
	TargetNodeLabels = Prefix + "target-node-labels"
	EIPAllocations   = Prefix + "eip-allocations"
	PrivateAddresses = Prefix + "private-ipv4-addresses"
	HealthTimeout    = Prefix + "healthcheck-timeout"
	GroupAttributes  = Prefix + "target-group-attributes"
)

const (
	// TrafficPort as the health check's port means the Service's node port.
	TrafficPort = "traffic-port"
	// PreserveClientIP is a key of Options.GroupAttributes.
	PreserveClientIP = "preserve_client_ip.enabled"

	proxyProtocolV2 = "proxy_protocol_v2.enabled"
	maxQuoted       = 200
)

// Options is what a Service's annotations say. A zero field was not set.
type Options struct {
	// Network asks for a network load balancer, and not a classic one.
	Network  bool
	Internal bool
	Subnets  []string
	Tags     tags.Map
	// NodeLabels must all be on a Node. An empty value matches any.
	NodeLabels map[string]string
	// NodeLabelsInvalid means that nothing is known about which Nodes to use.
	NodeLabelsInvalid bool

	SecurityGroups, ExtraSecurityGroups []string
	EIPAllocations, PrivateAddresses    []string

	Certificate, TLSPolicy string
	// TLSPorts holds port numbers and names. Nil means all.
	TLSPorts        []string
	BackendProtocol string
	ProxyProtocol   bool

	AccessLog                 AccessLog
	Draining, CrossZone       bool
	DrainTimeout, IdleTimeout int32
	GroupAttributes           map[string]string
	Health                    Health
}

// AccessLog says where requests are logged.
type AccessLog struct {
	Enabled        bool
	Bucket, Prefix string
	Interval       int32
}

// Health describes a health check.
type Health struct {
	Protocol string
	// Port is a number or TrafficPort.
	Port, Path                            string
	Healthy, Unhealthy, Interval, Timeout int32
}

// Elsewhere reports whether the annotations hand the Service to the AWS Load Balancer Controller.
func Elsewhere(annotations map[string]string) bool {
	return annotations[Type] == "external" || annotations[Type] == "nlb-ip"
}

// Network reports whether the annotations ask for a network load balancer.
func Network(annotations map[string]string) bool { return annotations[Type] == "nlb" }

// Parse reads every annotation, and reports all faults together. With an
// error, the Options hold the annotations that were valid.
func Parse(annotations map[string]string) (Options, error) {
	o := Options{Network: Network(annotations)}
	var errs []error
	for _, d := range declarations {
		text, set := annotations[d.name]
		switch applies := d.applies(o.Network); {
		case !set:
		case !applies && d.strict && strings.TrimSpace(text) != "":
			errs = append(errs, Fault(d.name, text, "it is only for "+d.only.String()+" load balancers"))
		case applies && !d.value.read(&o, strings.TrimSpace(text)):
			errs = append(errs, Fault(d.name, text, "it must be "+strings.ReplaceAll(d.value.allowed, "`", "")))
			o.NodeLabelsInvalid = o.NodeLabelsInvalid || d.name == TargetNodeLabels
		}
	}
	if o.AccessLog.Enabled && o.AccessLog.Bucket == "" {
		errs = append(errs, Fault(accessLogBucket, annotations[accessLogBucket], "it must name a bucket while access logs are on"))
	}
	return o, errors.Join(errs...)
}

// Fault describes an annotation that cannot be used.
func Fault(name, value, rule string) error {
	return fmt.Errorf("annotation %s is %.*q, but %s", name, maxQuoted, value, rule)
}
