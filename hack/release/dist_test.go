package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

var someRelease = release{version: "v1.2.3", commit: "abc", time: time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)}

// namesOnly stands in for the compiler; `make verify-install` runs the real programs.
func namesOnly(p platform) ([]file, error) {
	var files []file
	for _, program := range p.programs() {
		files = append(files, file{name: p.executable(program), mode: executableMode, content: []byte(program + " " + p.String())})
	}
	return append(files, file{name: "LICENSE", mode: plainMode, content: []byte("licence")}), nil
}

func untar(t *testing.T, r io.Reader) map[string]file {
	files := map[string]file{}
	for archive := tar.NewReader(r); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		require.NoError(t, err)
		content, err := io.ReadAll(archive)
		require.NoError(t, err)
		files[header.Name] = file{name: header.Name, mode: header.FileInfo().Mode(), content: content}
	}
}

func unpack(t *testing.T, name string, archive []byte) map[string]file {
	if path.Ext(name) != ".zip" {
		r, err := gzip.NewReader(bytes.NewReader(archive))
		require.NoError(t, err)
		return untar(t, r)
	}
	r, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	require.NoError(t, err)
	files := map[string]file{}
	for _, f := range r.File {
		content, err := fs.ReadFile(r, f.Name)
		require.NoError(t, err)
		files[f.Name] = file{name: f.Name, mode: f.Mode(), content: content}
	}
	return files
}

func dist(t *testing.T) map[string][]byte {
	dir := t.TempDir()
	require.NoError(t, writeDist(dir, someRelease, distPlatforms, namesOnly))
	files, err := readTree(os.DirFS(dir))
	require.NoError(t, err)
	contents := map[string][]byte{}
	for _, f := range files {
		contents[f.name] = f.content
	}
	return contents
}

func TestTheKrewManifestAndChecksumsDescribeEachArchive(t *testing.T) {
	written := dist(t)
	var plugin krewPlugin
	require.NoError(t, yaml.UnmarshalStrict(written["mooring.yaml"], &plugin))
	assert.Equal(t, "v1.2.3", plugin.Spec.Version)
	require.Len(t, plugin.Spec.Platforms, 5)

	for _, p := range plugin.Spec.Platforms {
		name := path.Base(p.URI)
		require.Contains(t, written, name)
		assert.Equal(t, fmt.Sprintf("%x", sha256.Sum256(written[name])), p.SHA256)
		assert.Contains(t, string(written["checksums.txt"]), p.SHA256+"  "+name+"\n")

		files := unpack(t, name, written[name])
		for _, wanted := range p.Files {
			assert.Contains(t, files, wanted.From, name)
		}
		labels := p.Selector.MatchLabels
		assert.Equal(t, "mooring "+labels["os"]+"/"+labels["arch"], string(files[p.Bin].content))
		assert.Equal(t, executableMode, files[p.Bin].mode)
		_, hasController := files["mooring-ccm"]
		assert.Equal(t, labels["os"] == "linux", hasController, name)
	}
	assert.Contains(t, unpack(t, ".zip", written["mooring_v1.2.3_windows_amd64.zip"]), "mooring.exe")
}

func TestAFailedBuildLeavesNoChecksums(t *testing.T) {
	dir := t.TempDir()
	broken := errors.New("does not compile")
	err := writeDist(dir, someRelease, distPlatforms, func(p platform) ([]file, error) {
		if p.os == "windows" {
			return nil, broken
		}
		return namesOnly(p)
	})
	assert.ErrorIs(t, err, broken)
	assert.NoFileExists(t, path.Join(dir, "checksums.txt"))
}
