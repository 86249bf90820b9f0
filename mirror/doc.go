// Package mirror keeps a folder in step with the Atlas's exports and lookups.
//
//	DIR/exports/<id>.json
//	DIR/lookups/<id>.csv
//	DIR/exports.json, lookups.json, measures.json
//	DIR/atlas-mirror.json
//
// [Sync] brings the folder up to date, [DryRun] says what that would take,
// [Verify] checks the folder offline, and [NewClient] reads from it. However a
// sync ends, every file under its real name is whole, and the next sync fetches
// no finished file again. Package figures lists and compares the figures in mirrors.
package mirror
