package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// tableDir holds YAML files that map the path of a source file to its mutants.
const tableDir = "hack/mutate/mutants"

// mutant is an edit that switches off one guard.
type mutant struct {
	// Guard is "guarantee: what the guard does", and is unique.
	Guard string `json:"guard"`
	// Text occurs once in the file, in the body of a function. With replaces it.
	Text string `json:"text"`
	With string `json:"with"`
	// Test must then fail. It is "folder TestName" or "folder TestName/subtest".
	Test string `json:"test"`

	file string
}

func (m mutant) test() test {
	dir, name, _ := strings.Cut(m.Test, " ")
	return test{dir: dir, name: name}
}

func readTable(root string) ([]mutant, error) {
	paths, err := filepath.Glob(filepath.Join(root, tableDir, "*.yaml"))
	if err != nil {
		return nil, err
	}
	var all []mutant
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		var byFile map[string][]mutant
		if err := yaml.UnmarshalStrict(data, &byFile); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		for _, file := range slices.Sorted(maps.Keys(byFile)) {
			for _, m := range byFile[file] {
				m.file = file
				all = append(all, m)
			}
		}
	}
	return all, validate(all)
}

func validate(all []mutant) error {
	var errs []error
	seen := map[string]bool{}
	for _, m := range all {
		switch {
		case m.Guard == "" || seen[m.Guard]:
			errs = append(errs, fmt.Errorf("%s: the guard %q needs a name of its own", m.file, m.Guard))
		case m.Text == m.With:
			errs = append(errs, fmt.Errorf("%s: the mutant changes nothing", m.Guard))
		case !strings.HasPrefix(m.test().name, "Test"):
			errs = append(errs, fmt.Errorf(`%s: the test is %q, and must be "folder TestName"`, m.Guard, m.Test))
		}
		seen[m.Guard] = true
	}
	return errors.Join(errs...)
}

// choose returns the mutants whose guard or file matches.
func choose(all []mutant, pattern string) ([]mutant, error) {
	match, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("reading -only: %w", err)
	}
	chosen := slices.DeleteFunc(slices.Clone(all), func(m mutant) bool {
		return !match.MatchString(m.Guard) && !match.MatchString(m.file)
	})
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no guard or file in %s matches %q", tableDir, pattern)
	}
	return chosen, nil
}
