// Package expr evaluates JMESPath expressions, and the templates that hold
// them between {{ and }}. Values are decoded JSON, with float64 numbers.
package expr

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jmespath-community/go-jmespath/pkg/interpreter"
	"github.com/jmespath-community/go-jmespath/pkg/parsing"
)

const maxExpressionLength = 2048

// Expression is a parsed JMESPath expression.
type Expression struct {
	text string
	root parsing.ASTNode
	// paths are the dotted names that it looks up in its input.
	paths []string
}

// Parse also checks that every function exists.
func Parse(text string) (e *Expression, err error) {
	text = strings.TrimSpace(text)
	if len(text) > maxExpressionLength {
		return nil, fmt.Errorf("an expression has %d bytes, and the limit is %d", len(text), maxExpressionLength)
	}
	defer recovered(text, &err)
	root, err := parsing.NewParser().Parse(text)
	if err != nil && strings.Contains(text, "{{") {
		err = errors.New("expressions cannot be nested")
	}
	if err == nil {
		err = prepare(&root)
	}
	if err != nil {
		return nil, fmt.Errorf("expression %q: %w", text, err)
	}
	return &Expression{text: text, root: root, paths: inputPaths(root)}, nil
}

// recovered keeps an expression that trips the library from ending the program.
func recovered(text string, err *error) {
	if recover() != nil {
		*err = fmt.Errorf("expression %q cannot be evaluated", text)
	}
}

// prepare checks the calls, and makes the * of an object yield its values in a fixed order.
func prepare(node *parsing.ASTNode) error {
	for i := range node.Children {
		if err := prepare(&node.Children[i]); err != nil {
			return err
		}
	}
	switch node.NodeType {
	case parsing.ASTFunctionExpression:
		if name, _ := node.Value.(string); !functionNames.Has(name) {
			return fmt.Errorf("there is no function %s()", name)
		}
	case parsing.ASTValueProjection:
		node.NodeType = parsing.ASTProjection
		node.Children[0] = parsing.ASTNode{
			NodeType: parsing.ASTFunctionExpression, Value: starFunction, Children: []parsing.ASTNode{node.Children[0]},
		}
	}
	return nil
}

func inputPaths(node parsing.ASTNode) []string {
	if path, plain := dottedName(node); plain {
		return []string{path}
	}
	switch node.NodeType {
	case parsing.ASTExpRef:
		return nil
	case parsing.ASTSubexpression, parsing.ASTIndexExpression, parsing.ASTPipe, parsing.ASTProjection, parsing.ASTFilterProjection:
		// The other children work on the first one's result.
		return inputPaths(node.Children[0])
	}
	var paths []string
	for _, child := range node.Children {
		paths = append(paths, inputPaths(child)...)
	}
	return paths
}

func dottedName(node parsing.ASTNode) (name string, plain bool) {
	switch node.NodeType {
	case parsing.ASTField:
		name, plain = node.Value.(string)
	case parsing.ASTSubexpression:
		left, leftPlain := dottedName(node.Children[0])
		right, rightPlain := dottedName(node.Children[1])
		name, plain = left+"."+right, leftPlain && rightPlain
	}
	return name, plain
}

// Paths returns the dotted names that the expression looks up, such as request.object.metadata.name.
func (e *Expression) Paths() []string { return e.paths }

// Apply evaluates the expression on a value. A missing key gives nil.
func (e *Expression) Apply(input any) (result any, err error) {
	defer recovered(e.text, &err)
	if result, err = interpreter.NewInterpreter(input, caller{}, nil).Execute(e.root, input); err == nil {
		err = checkSize(result)
	}
	if err != nil {
		return nil, fmt.Errorf("expression %q: %w", e.text, err)
	}
	return result, nil
}

// Lookup evaluates the expression on variables. A missing key gives nil.
func (e *Expression) Lookup(variables Variables) (any, error) {
	for _, path := range e.paths {
		name, _, _ := strings.Cut(path, ".")
		if err := variables.failed[name]; err != nil {
			return nil, fmt.Errorf("variable %s: %w", name, err)
		}
	}
	return e.Apply(variables.values)
}

// Require is Lookup, but a missing key is an error.
func (e *Expression) Require(variables Variables) (any, error) {
	value, err := e.Lookup(variables)
	if err == nil && value == nil {
		return nil, fmt.Errorf("expression %q has no value: add || '' or another default if the key may be missing", e.text)
	}
	return value, err
}

// Variables are the names that expressions can use. The zero value has none.
type Variables struct {
	values map[string]any
	failed map[string]error
}

// With returns the variables and one more.
func (v Variables) With(name string, value any) Variables { return v.WithResult(name, value, nil) }

// WithResult is With for a value that may have failed. The error surfaces only where the variable is used.
func (v Variables) WithResult(name string, value any, err error) Variables {
	next := Variables{values: map[string]any{}, failed: map[string]error{}}
	maps.Copy(next.values, v.values)
	maps.Copy(next.failed, v.failed)
	next.values[name], next.failed[name] = value, err
	return next
}

func sortedKeys(object map[string]any) []string { return slices.Sorted(maps.Keys(object)) }
