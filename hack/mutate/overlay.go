package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// overlay maps the paths that the compiler reads to the text that it is given in their place.
type overlay map[string]string

func newOverlay(root string, mutants []mutant) (overlay, error) {
	byFile := map[string][]mutant{}
	for _, m := range mutants {
		byFile[m.file] = append(byFile[m.file], m)
	}
	files := overlay{}
	var errs []error
	for file, mutants := range byFile {
		errs = append(errs, files.add(filepath.Join(root, file), mutants))
	}
	return files, errors.Join(errs...)
}

func (o overlay) add(path string, mutants []mutant) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	parsed, err := parseSource(path, string(text))
	if err != nil {
		return err
	}
	o[filepath.Join(filepath.Dir(path), "active_mutant.go")] = fmt.Sprintf(switchFile, parsed.syntax.Name.Name)
	o[path], err = parsed.weave(mutants)
	return err
}

// write returns the file to give to go's -overlay flag.
func (o overlay) write(dir string) (string, error) {
	replace := map[string]string{}
	for path, text := range o {
		replace[path] = filepath.Join(dir, fmt.Sprintf("%d.go", len(replace)))
		if err := os.WriteFile(replace[path], []byte(text), 0o600); err != nil {
			return "", err
		}
	}
	index, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "overlay.json")
	return path, os.WriteFile(path, index, 0o600)
}
