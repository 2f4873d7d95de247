package kyverno

import (
	"fmt"
	"maps"
	"regexp"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// inert are the policy's settings that have no bearing on what it generates.
var inert = []string{
	"background", "emitWarning", "failurePolicy", "mutateExistingOnPolicyUpdate", "schemaValidation",
	"validationFailureAction", "validationFailureActionOverrides", "webhookTimeoutSeconds",
}

// defaults are the settings that can be dropped only at these values.
var defaults = map[string]any{"admission": true, "applyRules": "All", "useServerSideApply": false}

var (
	// relativeReference is Kyverno's way to copy one field of a rule into another.
	relativeReference = regexp.MustCompile(`\$\(\.\.?/`)
	// numberRange is a value such as 1-10, which Kyverno's set operators read as a range.
	numberRange = regexp.MustCompile(`^\d+(\.\d+)?[a-zA-Z]*!?-\d+(\.\d+)?[a-zA-Z]*$`)
)

func (c *Conversion) translateSpec(spec map[string]any, path *field.Path) {
	for _, name := range inert {
		delete(spec, name)
	}
	for name, usual := range defaults {
		if value, set := spec[name]; set && value != usual {
			c.refuse(path.Child(name), fmt.Sprintf("only %v is supported", usual))
		}
		delete(spec, name)
	}
	if asObject(spec["webhookConfiguration"])["matchConditions"] != nil {
		c.refuse(path.Child("webhookConfiguration", "matchConditions"), "there is no webhook: write these as preconditions")
	}
	delete(spec, "webhookConfiguration")
	if spec["generateExistingOnPolicyUpdate"] == true {
		spec["generateExisting"] = true
	}
	delete(spec, "generateExistingOnPolicyUpdate")

	names := map[string]bool{}
	for i, entry := range asList(spec["rules"]) {
		rule, path := asObject(entry), path.Child("rules").Index(i)
		name, _ := rule["name"].(string)
		if name == "" || names[name] {
			c.refuse(path.Child("name"), "each rule needs a name of its own")
		}
		names[name] = true
		c.translateRule(rule, path)
	}
}

func (c *Conversion) translateRule(rule map[string]any, path *field.Path) {
	for _, name := range []string{"match", "exclude"} {
		dropEmpty(asObject(rule[name]))
	}
	dropEmpty(rule)
	c.translateConditions(rule, path)
	generate, ok := rule["generate"].(map[string]any)
	if !ok {
		return
	}
	path = path.Child("generate")
	clones := c.translateTarget(generate, path)
	for i, entry := range asList(generate["foreach"]) {
		c.translateConditions(asObject(entry), path.Child("foreach").Index(i))
		clones = c.translateTarget(asObject(entry), path.Child("foreach").Index(i)) || clones
	}
	const orphan = "orphanDownstreamOnPolicyDelete"
	if clones && generate["synchronize"] == true && generate[orphan] == nil {
		generate[orphan] = true
		c.Notes = append(c.Notes, path.Child(orphan).String()+
			": set to true, since some versions of Kyverno keep clones when their policy goes; set it to false to have them deleted")
	}
}

func (c *Conversion) translateTarget(target map[string]any, path *field.Path) (clones bool) {
	dropEmpty(target)
	clones = target["clone"] != nil || target["cloneList"] != nil
	if !clones && target["data"] == nil && target["foreach"] == nil {
		target["data"] = map[string]any{}
	}
	if relativeReference.MatchString(fmt.Sprint(target["data"])) {
		c.refuse(path.Child("data"), "a $(./path) reference is not supported: use a context variable")
	}
	return clones
}

// translateConditions turns the older bare list into all.
func (c *Conversion) translateConditions(holder map[string]any, path *field.Path) {
	if list, bare := holder["preconditions"].([]any); bare {
		holder["preconditions"] = map[string]any{"all": list}
	}
	for group, list := range asObject(holder["preconditions"]) {
		for i, entry := range asList(list) {
			condition := asObject(entry)
			value, _ := condition["value"].(string)
			switch condition["operator"] {
			case "AnyIn", "AllIn", "AnyNotIn", "AllNotIn":
				if numberRange.MatchString(value) {
					c.refuse(path.Child("preconditions", group).Index(i).Child("value"), "a range is not supported: use GreaterThan and LessThan")
				}
			}
		}
	}
}

// dropEmpty removes the empty fields that Kyverno adds to a policy that it stores.
func dropEmpty(object map[string]any) {
	maps.DeleteFunc(object, func(_ string, value any) bool {
		switch v := value.(type) {
		case map[string]any:
			return len(v) == 0
		case []any:
			return len(v) == 0
		}
		return value == nil
	})
}

// asObject and asList take a value of the wrong type for an empty one. Decoding reports it later.
func asObject(value any) map[string]any {
	if object, ok := value.(map[string]any); ok {
		return object
	}
	return map[string]any{}
}

func asList(value any) []any {
	list, _ := value.([]any)
	return list
}
