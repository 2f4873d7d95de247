package expr

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jmespath-community/go-jmespath/pkg/functions"
	"github.com/jmespath-community/go-jmespath/pkg/interpreter"
	"k8s.io/apimachinery/pkg/util/sets"
)

// starFunction stands for the * of an object. No expression can spell it.
const starFunction = "*"

var functionTable, functionNames = newFunctionTable()

// caller bounds what functions work on, and keeps their arguments, which may be secret, out of errors.
type caller struct{}

func (caller) CallFunction(name string, arguments []any) (any, error) {
	if err := checkSize(arguments); err != nil {
		return nil, err
	}
	result, err := functionTable.CallFunction(name, arguments)
	if err != nil {
		return nil, fmt.Errorf("%s() cannot take the arguments (%s)", name, typeNames(arguments))
	}
	return result, nil
}

func typeNames(values []any) string {
	names := make([]string, len(values))
	for i, value := range values {
		names[i] = TypeName(value)
	}
	return strings.Join(names, ", ")
}

func newFunctionTable() (interpreter.FunctionCaller, sets.Set[string]) {
	// A number in the input would set how much memory these two take.
	entries := slices.DeleteFunc(functions.GetDefaultFunctions(), func(f functions.FunctionEntry) bool {
		return f.Name == "pad_left" || f.Name == "pad_right"
	})
	entries = slices.Concat(entries, orderedFunctions(), textFunctions())
	names := sets.New[string]()
	for _, entry := range entries {
		names.Insert(entry.Name)
	}
	return interpreter.NewFunctionCaller(entries...), names
}

// orderedFunctions replace those whose order is random, which would make every pass an update.
func orderedFunctions() []functions.FunctionEntry {
	overKeys := func(name string, input functions.JpType, pick func(key string, value any) any) functions.FunctionEntry {
		return functions.FunctionEntry{
			Name:      name,
			Arguments: []functions.ArgSpec{{Types: []functions.JpType{input}}},
			Handler: func(arguments []any) (any, error) {
				object, ok := arguments[0].(map[string]any)
				if !ok {
					return nil, nil
				}
				picked := []any{}
				for _, key := range sortedKeys(object) {
					picked = append(picked, pick(key, object[key]))
				}
				return picked, nil
			},
		}
	}
	return []functions.FunctionEntry{
		overKeys("keys", functions.JpObject, func(key string, _ any) any { return key }),
		overKeys("values", functions.JpObject, func(_ string, value any) any { return value }),
		overKeys("items", functions.JpObject, func(key string, value any) any { return []any{key, value} }),
		overKeys(starFunction, functions.JpAny, func(_ string, value any) any { return value }),
	}
}

// textFunctions have the names and arguments that Kyverno gives them.
func textFunctions() []functions.FunctionEntry {
	return []functions.FunctionEntry{
		onText("to_lower", 1, func(a []string) (any, error) { return strings.ToLower(a[0]), nil }),
		onText("to_upper", 1, func(a []string) (any, error) { return strings.ToUpper(a[0]), nil }),
		onText("trim_prefix", 2, func(a []string) (any, error) { return strings.TrimPrefix(a[0], a[1]), nil }),
		onText("equal_fold", 2, func(a []string) (any, error) { return strings.EqualFold(a[0], a[1]), nil }),
		onText("regex_match", 2, func(a []string) (any, error) { return regexp.MatchString(a[0], a[1]) }),
		onText("base64_encode", 1, func(a []string) (any, error) { return base64.StdEncoding.EncodeToString([]byte(a[0])), nil }),
		onText("base64_decode", 1, func(a []string) (any, error) {
			decoded, err := base64.StdEncoding.DecodeString(a[0])
			return string(decoded), err
		}),
		onText("replace_all", 3, func(a []string) (any, error) {
			if strings.Count(a[0], a[1])*len(a[2]) > maxSize {
				return nil, errTooLarge
			}
			return strings.ReplaceAll(a[0], a[1], a[2]), nil
		}),
		{
			Name:      "truncate",
			Arguments: []functions.ArgSpec{{Types: []functions.JpType{functions.JpString}}, {Types: []functions.JpType{functions.JpNumber}}},
			Handler: func(arguments []any) (any, error) {
				text := []rune(arguments[0].(string))
				return string(text[:int(min(max(arguments[1].(float64), 0), float64(len(text))))]), nil
			},
		},
	}
}

func onText(name string, arity int, call func([]string) (any, error)) functions.FunctionEntry {
	return functions.FunctionEntry{
		Name:      name,
		Arguments: slices.Repeat([]functions.ArgSpec{{Types: []functions.JpType{functions.JpString}}}, arity),
		Handler: func(arguments []any) (any, error) {
			texts := make([]string, len(arguments))
			for i, argument := range arguments {
				texts[i] = argument.(string)
			}
			return call(texts)
		},
	}
}
