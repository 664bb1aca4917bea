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
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// testRelease has no changelog, and a program that only says what it was built for.
func testRelease(t *testing.T) release {
	return release{
		version: "1.2.0", out: filepath.Join(t.TempDir(), "dist"),
		checkout: fstest.MapFS{
			"README.md":          {Data: []byte("readme")},
			"docs/odi/import.md": {Data: []byte("import")},
			"go.mod":             {Data: []byte("module km")},
		},
		compile: func(p platform, version string) ([]byte, error) { return fmt.Append(nil, p, version), nil },
	}
}

func describe(path string, mode fs.FileMode, content io.Reader) string {
	return fmt.Sprintf("%s %o %s", path, mode.Perm(), must(io.ReadAll(content)))
}

func listTarGz(content []byte) (files []string) {
	archive := tar.NewReader(must(gzip.NewReader(bytes.NewReader(content))))
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		files = append(files, describe(must(header, err).Name, header.FileInfo().Mode(), archive))
	}
}

func listZip(content []byte) (files []string) {
	for _, f := range must(zip.NewReader(bytes.NewReader(content), int64(len(content)))).File {
		files = append(files, describe(f.Name, f.Mode(), must(f.Open())))
	}
	return files
}

func TestArchivesAndChecksums(t *testing.T) {
	r := testRelease(t)
	must(r.build(must(parsePlatforms("linux/arm64,windows/amd64,linux/arm64"))))
	read := func(name string) []byte { return must(os.ReadFile(filepath.Join(r.out, name))) }
	linux, windows := read("km_1.2.0_linux_arm64.tar.gz"), read("km_1.2.0_windows_amd64.zip")

	want := []string{
		"km_1.2.0_linux_arm64/km 755 {linux arm64}1.2.0",
		"km_1.2.0_linux_arm64/README.md 644 readme",
		"km_1.2.0_linux_arm64/docs/odi/import.md 644 import",
		"km_1.2.0_windows_amd64/km.exe 755 {windows amd64}1.2.0",
		"km_1.2.0_windows_amd64/README.md 644 readme",
		"km_1.2.0_windows_amd64/docs/odi/import.md 644 import",
	}
	if diff := cmp.Diff(want, append(listTarGz(linux), listZip(windows)...)); diff != "" {
		t.Error(diff)
	}
	sums := fmt.Sprintf("%x  km_1.2.0_linux_arm64.tar.gz\n%x  km_1.2.0_windows_amd64.zip\n", sha256.Sum256(linux), sha256.Sum256(windows))
	if diff := cmp.Diff(sums, string(read(checksumFile))); diff != "" {
		t.Error(diff)
	}
}

func TestFailedBuildWritesNoChecksums(t *testing.T) {
	r, broken := testRelease(t), errors.New("does not compile")
	r.compile = func(platform, string) ([]byte, error) { return nil, broken }
	if _, err := r.build(must(parsePlatforms(allPlatforms))); !errors.Is(err, broken) {
		t.Errorf("got %v, want %v", err, broken)
	}
	if left := must(os.ReadDir(r.out)); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

func TestBadInputIsRefused(t *testing.T) {
	for _, version := range []string{"", "1.0 beta", "../1.0", "-X"} {
		r := testRelease(t)
		r.version = version
		if _, err := r.build([]platform{{"linux", "amd64"}}); err == nil {
			t.Errorf("version %q was accepted", version)
		}
	}
	for _, list := range []string{"", "linux", "linux/amd64,plan9/386"} {
		if _, err := parsePlatforms(list); err == nil {
			t.Errorf("platforms %q were accepted", list)
		}
	}
}
