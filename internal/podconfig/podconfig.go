// Package podconfig hands a back end a cloud-config that was read from a
// controller in the cluster. The paths and variables that it names are that
// Pod's, so the back end must not look for them on the machine it runs on.
package podconfig

import (
	"io"

	v1 "k8s.io/api/core/v1"
)

// Pod is what a controller sees, as far as the API server can tell.
type Pod interface {
	// Env returns the variables whose names have one of these prefixes.
	Env(prefixes ...string) (map[string]string, error)
	// ReadFile and ReadDir fail with fs.ErrNotExist if no volume provides the path.
	ReadFile(path string) ([]byte, error)
	ReadDir(path string) (map[string][]byte, error)
	// Node returns an initialised Node that the controller runs on, or could.
	Node() (*v1.Node, error)
	// Tell lets the operator know which credentials go where.
	Tell(message string)
}

// File is a cloud-config, with the Pod that it belongs to. The registry of
// cloud providers passes on nothing but a reader.
type File struct {
	io.Reader
	Path string
	Pod  Pod
	// Local marks the operator's own file. Its paths and variables are this machine's, but its cluster is still the Pod's.
	Local bool
}

// Name is how messages refer to the file.
func (f File) Name() string { return f.Path }

// Of returns the Pod that a cloud-config belongs to, or nil if it is this machine's.
func Of(config io.Reader) Pod {
	if file, _ := config.(File); !file.Local {
		return file.Pod
	}
	return nil
}

// For returns the Pod whose cluster a cloud-config is for, even if the file is this machine's, or nil.
func For(config io.Reader) Pod {
	file, _ := config.(File)
	return file.Pod
}
