package config

import (
	"fmt"
	"strings"
)

var typeNames = map[Type]string{
	Text: "text", Bool: "boolean", Int: "integer", List: "list", Repeated: "repeatable", Map: "map",
}

// Reference returns Markdown with a second-level heading and a table of keys for each section.
func (s Schema) Reference() string {
	var parts, unused []string
	for _, section := range s {
		if section.Unused {
			unused = append(unused, "- "+section.heading()+"\n")
			continue
		}
		parts = append(parts, section.reference())
	}
	if len(unused) > 0 {
		parts = append(parts, "## Unused sections\n\n"+
			"This release accepts each of these with a warning, and does not use it.\n\n"+strings.Join(unused, ""))
	}
	return strings.Join(parts, "\n")
}

func (s *Section) heading() string {
	if s.Named {
		return fmt.Sprintf("`[%s \"NAME\"]` or `%s.NAME`", s.Name, s.YAMLName)
	}
	return fmt.Sprintf("`[%s]` or `%s`", s.Name, s.YAMLName)
}

func (s *Section) reference() string {
	var b strings.Builder
	fmt.Fprintf(&b, "## %s\n\n%s\n\n", s.heading(), s.Help)
	b.WriteString("| INI | YAML | Type | Meaning |\n|---|---|---|---|\n")
	for _, key := range s.Keys {
		kind, help := typeNames[key.Type], key.Help
		if key.Secret {
			kind += ", secret"
		}
		if len(key.Choices) > 0 {
			help += " One of `" + strings.Join(key.Choices, "`, `") + "`."
		}
		if key.Default != "" {
			help += " Default: `" + key.Default + "`."
		}
		if key.Env != "" && !s.Named {
			help += " Environment: `" + key.Env + "`."
		}
		fmt.Fprintf(&b, "| `%s` | `%s` | %s | %s |\n",
			key.Name, key.spelling(formatYAML), kind, strings.ReplaceAll(help, "|", `\|`))
	}
	return b.String()
}
