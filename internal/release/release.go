package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

const checksumFile = "SHA256SUMS"

// A version goes into file names and linker flags.
var validVersion = regexp.MustCompile(`^[0-9A-Za-z][0-9A-Za-z.+-]*$`)

type release struct {
	version  string
	checkout fs.FS
	out      string
	compile  func(p platform, version string) ([]byte, error)
}

// build writes an archive for each platform, then their checksums, and returns the paths.
func (r release) build(platforms []platform) ([]string, error) {
	if !validVersion.MatchString(r.version) {
		return nil, fmt.Errorf("%q is not a version such as 1.2.0 or v1.2.0-rc.1", r.version)
	}
	documents, err := readDocuments(r.checkout)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(r.out, 0o777); err != nil {
		return nil, err
	}
	var written []string
	write := func(name string, content []byte) error {
		path := filepath.Join(r.out, name)
		written = append(written, path)
		return os.WriteFile(path, content, 0o666)
	}
	var checksums []byte
	for _, p := range platforms {
		name, archive, err := r.pack(p, documents)
		if err != nil {
			return nil, err
		}
		if err := write(name, archive); err != nil {
			return nil, err
		}
		checksums = fmt.Appendf(checksums, "%x  %s\n", sha256.Sum256(archive), name)
	}
	err = write(checksumFile, checksums)
	return written, err
}

// pack returns an archive that unpacks into one folder of its own name.
func (r release) pack(p platform, documents []file) (name string, content []byte, err error) {
	binary, err := r.compile(p, r.version)
	if err != nil {
		return "", nil, err
	}
	program, format := p.packaging()
	folder := fmt.Sprintf("km_%s_%s_%s", r.version, p.os, p.arch)
	files := append([]file{{program, 0o755, binary}}, documents...)
	for i := range files {
		files[i].path = folder + "/" + files[i].path
	}
	var archive bytes.Buffer
	err = format.write(&archive, files)
	return folder + format.extension, archive.Bytes(), err
}

// readDocuments returns those of the documents that the checkout has.
func readDocuments(checkout fs.FS) ([]file, error) {
	var files []file
	for _, root := range []string{"README.md", "CHANGELOG.md", "docs"} {
		if _, err := fs.Stat(checkout, root); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		err := fs.WalkDir(checkout, root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := fs.ReadFile(checkout, path)
			files = append(files, file{path, 0o644, content})
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}
