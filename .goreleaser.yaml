version: 2
project_name: atlas-go

# Run .ci/release, which picks the tag.
before:
  hooks: [.ci/licences licences]

builds:
  - &command
    id: atlas
    main: ./cmd/atlas
    binary: atlas
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath, -buildvcs=true] # --version reads the tag that Go stamps
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *command
    id: atlas-mock
    main: ./cmd/atlas-mock
    binary: atlas-mock

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md, CHANGELOG.md, docs, licences]

checksum:
  name_template: checksums.txt

git:
  ignore_tags: [otelatlas/*] # a pattern works only for tags before HEAD, such as the changelog's start
