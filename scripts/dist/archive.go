package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"time"
)

// modified is fixed, so that the same source gives the same checksums. Zip allows nothing before 1980.
var modified = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// entry is one file of an archive.
type entry struct {
	name string
	data []byte
	mode fs.FileMode
}

func under(folder string, entries ...entry) []entry {
	moved := make([]entry, len(entries))
	for i, e := range entries {
		moved[i] = entry{folder + "/" + e.name, e.data, e.mode}
	}
	return moved
}

func tarGzip(entries []entry) ([]byte, error) {
	var out bytes.Buffer
	compressor := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressor)
	for _, e := range entries {
		if err := archive.WriteHeader(&tar.Header{Name: e.name, Size: int64(len(e.data)), Mode: int64(e.mode), ModTime: modified}); err != nil {
			return nil, err
		}
		if _, err := archive.Write(e.data); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), compressor.Close())
	return out.Bytes(), err
}

func zipped(entries []entry) ([]byte, error) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, e := range entries {
		header := &zip.FileHeader{Name: e.name, Method: zip.Deflate, Modified: modified}
		header.SetMode(e.mode)
		file, err := archive.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := file.Write(e.data); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return out.Bytes(), err
}
