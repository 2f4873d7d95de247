package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
)

// switchVariable is the environment variable that names the guard to switch off.
const switchVariable = "MOORING_MUTANT"

// switchFile is added to each package that has a mutant.
const switchFile = `package %s

import "os"

var activeMutant = os.Getenv("` + switchVariable + `")
`

// source is a parsed Go file.
type source struct {
	path, text string
	syntax     *ast.File
	positions  *token.File
}

func parseSource(path, text string) (source, error) {
	files := token.NewFileSet()
	syntax, err := parser.ParseFile(files, path, text, parser.SkipObjectResolution)
	if err != nil {
		return source{}, err
	}
	return source{path: path, text: text, syntax: syntax, positions: files.File(syntax.Pos())}, nil
}

func (s source) textOf(node ast.Node) string {
	return s.text[s.positions.Offset(node.Pos()):s.positions.Offset(node.End())]
}

// weave starts each mutated function with a detour through an edited copy of its body, taken only
// while that mutant is switched on. One link then serves every mutant, and linking is most of the cost.
func (s source) weave(mutants []mutant) (string, error) {
	detours := map[ast.Decl]string{}
	var errs []error
	for _, m := range mutants {
		function, err := s.functionWith(m.Text)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", m.Guard, err))
			continue
		}
		detours[function] += s.detour(function, m)
	}
	var woven strings.Builder
	done := 0
	for _, decl := range s.syntax.Decls {
		if detours[decl] != "" {
			at := s.positions.Position(decl.(*ast.FuncDecl).Body.Lbrace + 1)
			fmt.Fprintf(&woven, "%s%s/*line %s:%d*/", s.text[done:at.Offset], detours[decl], s.path, at.Line)
			done = at.Offset
		}
	}
	return woven.String() + s.text[done:], errors.Join(errs...)
}

func (s source) functionWith(text string) (*ast.FuncDecl, error) {
	if count := strings.Count(s.text, text); count != 1 {
		return nil, fmt.Errorf("%q occurs %d times in %s, and must occur once", text, count, s.path)
	}
	for _, decl := range s.syntax.Decls {
		if function, ok := decl.(*ast.FuncDecl); ok && function.Body != nil && strings.Contains(s.textOf(function.Body), text) {
			return function, nil
		}
	}
	return nil, fmt.Errorf("%q is not in the body of a function in %s", text, s.path)
}

// detour declares the parameters and results again, so that := in the copy binds as it does in the original.
func (s source) detour(function *ast.FuncDecl, m mutant) string {
	var parameters, arguments []string
	for _, field := range function.Type.Params.List {
		for _, name := range field.Names {
			if name.Name == "_" {
				continue
			}
			argument := name.Name
			if _, variadic := field.Type.(*ast.Ellipsis); variadic {
				argument += "..."
			}
			parameters, arguments = append(parameters, name.Name+" "+s.textOf(field.Type)), append(arguments, argument)
		}
	}
	results, form := "", "%s; return"
	if function.Type.Results != nil {
		results, form = s.textOf(function.Type.Results), "return %s"
	}
	body := strings.Replace(s.textOf(function.Body), m.Text, m.With, 1)
	call := fmt.Sprintf("func(%s) %s %s(%s)", strings.Join(parameters, ", "), results, body, strings.Join(arguments, ", "))
	// The line directive makes the compiler name the mutant that it rejects.
	return fmt.Sprintf("\n//line mutant %q:1\nif activeMutant == %[1]q { %s }\n", m.Guard, fmt.Sprintf(form, call))
}
