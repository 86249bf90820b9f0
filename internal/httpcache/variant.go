package httpcache

import (
	"crypto/sha256"
	"iter"
	"net/http"
	"strings"
)

// An entry's Variant says which requests it may answer. It is one of:
//
//	"*"       none, for Vary: *
//	""        any that lacks the headers which Vary names
//	32 bytes  a digest of those headers
//	40 bytes  if the answer is not public: a digest of those and of the
//	          request's [Identity], then the generation of its [Slot]
const (
	noVariant      = "*"
	generationSize = 8
)

// Matches reports whether the entry may answer a request.
func (e Entry) Matches(request http.Header) bool {
	switch {
	case e.Variant == noVariant:
		return false
	case e.generation() != "":
		return e.Variant[:sha256.Size] == privateVariant(e.Header, request)
	}
	return e.Variant == publicVariant(e.Header, request) && ParseDirectives(e.Header).isPublic()
}

// generation is "" for a public entry.
func (e Entry) generation() string { return e.Variant[min(len(e.Variant), sha256.Size):] }

func publicVariant(response, request http.Header) string {
	// net/http decodes a body only for a request that names no encoding.
	text := []byte(field(request, "Accept-Encoding"))
	for name := range varyNames(response) {
		if name == "*" {
			return noVariant
		}
		if value := field(request, name); value != "" {
			text = append(text, name+":"+value+"\n"...)
		}
	}
	if len(text) == 0 {
		return ""
	}
	sum := sha256.Sum256(text)
	return string(sum[:])
}

func privateVariant(response, request http.Header) string {
	sum := sha256.Sum256([]byte(publicVariant(response, request) + "\n" + Identity(request)))
	return string(sum[:])
}

// varyNames lists the headers that Vary names, in lower case.
func varyNames(response http.Header) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, line := range response["Vary"] {
			for name := range strings.SplitSeq(line, ",") {
				if !yield(strings.ToLower(strings.TrimSpace(name))) {
					return
				}
			}
		}
	}
}
