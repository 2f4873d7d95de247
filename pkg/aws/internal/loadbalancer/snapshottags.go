package loadbalancer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"

	"github.com/mooring-project/mooring/pkg/aws/internal/awsapi"
	"github.com/mooring-project/mooring/pkg/aws/internal/tags"
)

const maxTagLookups = 20

// tagLookup reads the tags of up to maxTagLookups objects.
type tagLookup func(context.Context, []string) (map[string]tags.Map, error)

func (inv *Inventory) readTags(ctx context.Context, s *snapshot) error {
	err := s.lookUpTags(ctx, sortedKeys(s.classic), inv.classicTags)
	if err == nil {
		err = s.lookUpTags(ctx, slices.Concat(sortedKeys(s.network), sortedKeys(s.targetGroups)), inv.networkTags)
	}
	if errors.Is(err, awsapi.ErrDenied) {
		s.tagsDenied = err
		return nil
	}
	return err
}

func (s *snapshot) lookUpTags(ctx context.Context, ids []string, lookUp tagLookup) error {
	for batch := range slices.Chunk(ids, maxTagLookups) {
		if err := s.lookUpBatch(ctx, batch, lookUp); err != nil {
			return err
		}
	}
	return nil
}

// lookUpBatch halves a batch that fails because something in it was deleted after it was listed.
func (s *snapshot) lookUpBatch(ctx context.Context, ids []string, lookUp tagLookup) error {
	found, err := lookUp(ctx, ids)
	switch {
	case err == nil:
		maps.Copy(s.tags, found)
	case !errors.Is(err, awsapi.ErrNotFound):
		return fmt.Errorf("reading tags: %w", err)
	case len(ids) > 1:
		if err := s.lookUpBatch(ctx, ids[:len(ids)/2], lookUp); err != nil {
			return err
		}
		return s.lookUpBatch(ctx, ids[len(ids)/2:], lookUp)
	default:
		s.forget(ids[0])
	}
	return nil
}

func (s *snapshot) forget(id string) {
	s.names.Delete(id, aws.ToString(valueOf(s.network[id]).LoadBalancerName), aws.ToString(valueOf(s.targetGroups[id]).TargetGroupName))
	delete(s.classic, id)
	delete(s.network, id)
	delete(s.targetGroups, id)
}

func (inv *Inventory) classicTags(ctx context.Context, names []string) (map[string]tags.Map, error) {
	out, err := inv.cloud.ELB.DescribeTags(ctx, &elb.DescribeTagsInput{LoadBalancerNames: names})
	if err != nil {
		return nil, err
	}
	found := map[string]tags.Map{}
	for _, description := range out.TagDescriptions {
		m := tags.Map{}
		for _, tag := range description.Tags {
			m[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
		}
		found[aws.ToString(description.LoadBalancerName)] = m
	}
	return found, nil
}

func (inv *Inventory) networkTags(ctx context.Context, arns []string) (map[string]tags.Map, error) {
	out, err := inv.cloud.ELBv2.DescribeTags(ctx, &elbv2.DescribeTagsInput{ResourceArns: arns})
	if err != nil {
		return nil, err
	}
	found := map[string]tags.Map{}
	for _, description := range out.TagDescriptions {
		m := tags.Map{}
		for _, tag := range description.Tags {
			m[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
		}
		found[aws.ToString(description.ResourceArn)] = m
	}
	return found, nil
}
