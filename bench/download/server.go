//go:build unix

package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
)

// A server offers one file, uncompressed and by sendfile, so that its own work
// hides as little as possible of the client's.
type server struct {
	*httptest.Server
	fileHash string
}

// serve writes a JSON export with its hash last, as a table has, which is the
// costliest to check. The same bytes are listed as its Parquet form.
func serve(name string, mib int) (*server, error) {
	file, err := os.Create(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	whole, content := sha256.New(), sha256.New()
	w := io.MultiWriter(file, whole, content)
	rows := bytes.Repeat([]byte(`["E01000001",1],`), 1<<20/16)
	fmt.Fprint(w, `{"records":[`)
	for range mib {
		if _, err := w.Write(rows); err != nil {
			return nil, err
		}
	}
	fmt.Fprint(w, `["E01000002",2]]`)
	fmt.Fprint(content, "}")
	fmt.Fprintf(io.MultiWriter(file, whole), `,"contentHash":"sha256:%x"}`+"\n", content.Sum(nil))
	size, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil, err
	}

	mux := http.NewServeMux()
	mux.HandleFunc("/v1/exports/big", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, name) })
	mux.HandleFunc("/v1/lookups", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"lookups":[]}`) })
	index := fmt.Sprintf(`{"exports":[{"id":"big","href":"/v1/exports/big","bytes":%d,"contentHash":"sha256:%x",`+
		`"formats":[{"format":"parquet","href":"/v1/exports/big","bytes":%[1]d,"contentHash":"sha256:%[3]x"}]}]}`,
		size, content.Sum(nil), whole.Sum(nil))
	mux.HandleFunc("/v1/exports", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, index) })
	return &server{httptest.NewServer(mux), hex.EncodeToString(whole.Sum(nil))}, nil
}
