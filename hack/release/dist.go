package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// download is one platform's archive.
type download struct {
	platform platform
	name     string
	sha256   string
}

// writeDist writes an archive for each platform, their checksums and a krew manifest.
func writeDist(dir string, r release, platforms []platform, build builder) error {
	var downloads []download
	var checksums strings.Builder
	for _, p := range platforms {
		d, err := writeArchive(dir, r, p, build)
		if err != nil {
			return err
		}
		downloads = append(downloads, d)
		fmt.Fprintf(&checksums, "%s  %s\n", d.sha256, d.name)
	}
	if err := save(dir, "checksums.txt", []byte(checksums.String())); err != nil {
		return err
	}
	manifest, err := krewManifest(r, downloads)
	if err != nil {
		return err
	}
	// krew takes the plugin's name from the file's.
	return save(dir, "mooring.yaml", manifest)
}

func writeArchive(dir string, r release, p platform, build builder) (download, error) {
	files, err := build(p)
	if err != nil {
		return download{}, err
	}
	pack, extension := tarGz, "tar.gz"
	if p.os == "windows" {
		pack, extension = zipped, "zip"
	}
	name := fmt.Sprintf("mooring_%s_%s_%s.%s", r.version, p.os, p.arch, extension)
	archive, err := pack(files, r.time)
	if err != nil {
		return download{}, fmt.Errorf("pack %s: %w", name, err)
	}
	return download{platform: p, name: name, sha256: fmt.Sprintf("%x", sha256.Sum256(archive))}, save(dir, name, archive)
}

func save(dir, name string, content []byte) error {
	if err := os.MkdirAll(dir, executableMode); err != nil {
		return err
	}
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, content, plainMode); err != nil {
		return err
	}
	fmt.Println(path)
	return nil
}
