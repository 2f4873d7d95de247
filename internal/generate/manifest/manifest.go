// Package manifest reads Kubernetes objects from the YAML or JSON that users keep them in.
package manifest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/mooring-project/mooring/pkg/apis/generate/v1alpha1"
)

const maxFileSize = 8 << 20

// Read returns the objects in a file, and those in each List that it holds. There is at least one.
func Read(file io.Reader) ([]*unstructured.Unstructured, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(encoding.Nop.NewDecoder())), maxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFileSize {
		return nil, errors.New("it is larger than the limit of 8 MiB")
	}
	var objects []*unstructured.Unstructured
	documents := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text)))
	for number := 1; ; number++ {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		var more []*unstructured.Unstructured
		if err == nil {
			more, err = decode(document)
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", number, err)
		}
		objects = append(objects, more...)
	}
	if len(objects) == 0 {
		return nil, errors.New("it holds no object")
	}
	return objects, nil
}

func decode(document []byte) ([]*unstructured.Unstructured, error) {
	encoded, err := yaml.YAMLToJSONStrict(document)
	if err != nil {
		return nil, err
	}
	var value any
	if err := strictjson.UnmarshalCaseSensitivePreserveInts(encoded, &value); err != nil || value == nil {
		return nil, err
	}
	return flatten(value)
}

func flatten(value any) ([]*unstructured.Unstructured, error) {
	fields, _ := value.(map[string]any)
	object := &unstructured.Unstructured{Object: fields}
	if object.GetKind() == "" {
		return nil, errors.New("it is not a Kubernetes object: it has no kind")
	}
	items, isList := fields["items"].([]any)
	if !isList || !strings.HasSuffix(object.GetKind(), "List") {
		return []*unstructured.Unstructured{object}, nil
	}
	var objects []*unstructured.Unstructured
	for i, item := range items {
		more, err := flatten(item)
		if err != nil {
			return nil, fmt.Errorf("items[%d]: %w", i, err)
		}
		objects = append(objects, more...)
	}
	return objects, nil
}

// AsGenerator decodes a Generator or a ClusterGenerator, and gives the paths of the fields that it has no place for.
func AsGenerator(object *unstructured.Unstructured) (generator client.Object, unknown []string, err error) {
	switch object.GroupVersionKind() {
	case v1alpha1.GroupVersion.WithKind(v1alpha1.KindGenerator):
		generator = &v1alpha1.Generator{}
	case v1alpha1.GroupVersion.WithKind(v1alpha1.KindClusterGenerator):
		generator = &v1alpha1.ClusterGenerator{}
	default:
		return nil, nil, fmt.Errorf("it is not a Generator or ClusterGenerator of %s", v1alpha1.GroupVersion)
	}
	encoded, err := json.Marshal(object.Object)
	if err != nil {
		return nil, nil, err
	}
	faults, err := strictjson.UnmarshalStrict(encoded, generator, strictjson.DisallowUnknownFields)
	for _, fault := range faults {
		if field, ok := errors.AsType[strictjson.FieldError](fault); ok {
			unknown = append(unknown, field.FieldPath())
		}
	}
	return generator, unknown, err
}
