package cli

import (
	"fmt"
	"io"
	"os"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/mooring-project/mooring/internal/generate/manifest"
)

// document is an object in a file that the user named.
type document struct {
	*unstructured.Unstructured
	file string
}

func (d document) String() string {
	return fmt.Sprintf("%s: %s %s", d.file, d.GetKind(), d.GetName())
}

// readManifests takes "-" for standard input.
func readManifests(paths []string, stdin io.Reader) ([]document, error) {
	var documents []document
	for _, path := range paths {
		objects, err := readManifest(path, stdin)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", path, err)
		}
		for _, object := range objects {
			documents = append(documents, document{Unstructured: object, file: path})
		}
	}
	return documents, nil
}

func readManifest(path string, stdin io.Reader) ([]*unstructured.Unstructured, error) {
	if path == "-" {
		return manifest.Read(stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return manifest.Read(file)
}
