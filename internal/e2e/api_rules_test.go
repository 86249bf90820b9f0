package e2e

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

// These tests answer as the service's source does, without the mock, so that
// the client and the mock cannot agree on a mistake.

func rigRefusing(t testingT, status int, members string) *atlas.Client {
	t.Helper()
	return stubClient(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"status":%d,%s}`, status, members)
	})
}

func TestAnAreaWithNoChildrenIsNoError(t *testing.T) {
	id := atlas.AreaID{Geography: "ward", Code: "E05000932"}
	for _, tc := range []struct {
		status             int
		members, geography string
		wantErr            string
	}{
		{400, `"title":"Invalid Query","choices":[]`, "", ""},
		{400, `"title":"Invalid Query","choices":["lsoa/2021-12-ew-bgc-v5"]`, "ward", ""},
		{404, `"title":"Not Found"`, "", ""},
		{400, `"title":"Invalid Query","choices":["lsoa/2011-12-ew-bgc-v3"]`, "lsoa", "has children in [\"lsoa/2011-12-ew-bgc-v3\"]"},
		{404, `"title":"Not Found","choices":["lsoa/2011-12-ew-bgc-v3"]`, "", "has children in"},
		{409, `"title":"Ambiguous Children","choices":["lsoa/a","ward/b"]`, "", `["lsoa/a" "ward/b"]`},
		{400, `"title":"Unknown Tier"`, "", "Unknown Tier"},
		{404, `"title":"Not Found","code":"area_not_in_release"`, "", "area_not_in_release"},
	} {
		c := rigRefusing(t, tc.status, tc.members)
		children, resp, err := c.AreaChildren(t.Context(), id, tc.geography)
		outlines, _, outlineErr := c.AreaChildGeometries(t.Context(), atlas.ChildGeometryQuery{Area: id, Geography: tc.geography})
		assert.Empty(t, children)
		assert.Empty(t, outlines)
		if tc.wantErr != "" {
			assert.ErrorContains(t, err, tc.wantErr)
			assert.ErrorContains(t, outlineErr, tc.wantErr)
			continue
		}
		require.NoError(t, err, tc.members)
		require.NoError(t, outlineErr, tc.members)
		assert.Equal(t, tc.status, resp.Status)
	}
}

func TestABoxIsSentWithWidthAndHeight(t *testing.T) {
	for _, box := range []atlas.Box{{-1.5, 53, -1.5, 53}, {1, 52, 1.00000004, 53}, {180, 90, 180, 90}, {-180, -90, -180, -90}, {0, 0, 0, 0}, {-2, 51, -1, 52}} {
		var sent atlas.Box
		c := stubClient(t, func(w http.ResponseWriter, r *http.Request) {
			for i, text := range strings.Split(r.URL.Query().Get("bbox"), ",") {
				sent[i], _ = strconv.ParseFloat(text, 64)
			}
			writePage(w, `{"matches":[]}`, "")
		})
		allRows(t, c.Intersects(t.Context(), atlas.BoxQuery{Box: box, Geography: "ward"}))
		assert.True(t, -180 <= sent[0] && sent[0] < sent[2] && sent[2] <= 180 && -90 <= sent[1] && sent[1] < sent[3] && sent[3] <= 90, sent)
		assert.InDeltaSlice(t, box[:], sent[:], 3e-7)
	}
}

func TestBadInputIsRefusedUnsent(t *testing.T) {
	c, srv := clientAndMock(t)
	ctx, offGlobe := t.Context(), atlas.Point{Lng: 200}
	_, boxErr := collect(c.Intersects(ctx, atlas.BoxQuery{Box: atlas.Box{1, 50, 0, 51}}))
	_, zoomErr := c.MapView(ctx, atlas.MapQuery{Zoom: -1})
	_, longErr := c.ValidateAreas(ctx, atlas.ValidateQuery{Rows: []atlas.AreaRow{{Area: strings.Repeat("x", 1<<20)}}})
	_, countErr := c.ConvertCounts(ctx, atlas.CountQuery{Crosswalk: "x", Rows: []atlas.AreaRow{{Area: "E05000932", Value: math.NaN()}}})
	_, fileErr := c.DownloadSeries(ctx, atlas.SeriesFileQuery{}, io.Discard, atlas.DownloadOptions{})
	for i, err := range []error{
		boxErr, zoomErr, longErr, countErr, fileErr,
		errorOf(c.Contains(ctx, offGlobe, atlas.Scope{})),
		errorOf(c.Near(ctx, atlas.NearQuery{Position: atlas.Position{Easting: math.Inf(1)}})),
		errorOf(c.ConvertCoordinate(ctx, atlas.CoordinateQuery{Position: atlas.Position{Accuracy: math.NaN()}})),
		errorOf(c.Postcode(ctx, " ", atlas.Scope{})),
		errorOf(c.Area(ctx, atlas.AreaID{Geography: "ward"})),
		errorOf(c.Translate(ctx, atlas.TranslateQuery{Area: atlas.AreaID{BoundaryRelease: "latest"}})),
		allRows(t, c.Locate(ctx, []atlas.Point{offGlobe}, atlas.Scope{}))[0].Err,
		allRows(t, c.Postcodes(ctx, []string{"?"}, atlas.Scope{}))[0].Err,
	} {
		assert.ErrorIs(t, err, atlas.ErrInvalidInput, i)
	}
	assert.Empty(t, srv.Requests())

	assert.ErrorIs(t, errorOf(c.Postcode(ctx, "LS1", atlas.Scope{})), atlas.ErrInvalidInput)
	assert.ErrorIs(t, allRows(t, c.Postcodes(ctx, []string{"LS1"}, atlas.Scope{}))[0].Err, atlas.ErrInvalidInput)
}

func TestValueOfASumNamesItsPlace(t *testing.T) {
	for subject, want := range map[string]string{
		`"target":{"id":"region/2023/E12000002","geography":"region","code":"E12000002","name":"North West"}`: "region/E12000002",
		`"area":{"code":"W92000004","name":"Wales"}`:                                                          "country/W92000004",
		`"location":{"id":"york","label":"York","kind":"editorial-grouping"}`:                                 "location/york",
	} {
		v, _, err := clientReturning(t, `{"record":{"value":7},"breakdown":null,"aggregation":{"coverage":{"status":"partial"}},`+subject+`}`).Value(t.Context(), atlas.ValueQuery{Measure: "m"})
		require.NoError(t, err)
		assert.Equal(t, want, v.Place.Reference)
		assert.NotEmpty(t, v.Place.Name)
		assert.True(t, v.Partial)
	}
}

func TestValueOfANameThatAnotherGeographyShares(t *testing.T) {
	const leeds = `{"geography":"ward","boundaryRelease":"%s","code":"%s","name":"Leeds","matches":["exact"]}`
	for candidates, want := range map[string]error{
		fmt.Sprintf(leeds+","+leeds, "2023", "E05000001", "2024", "E05000001"): nil,
		fmt.Sprintf(leeds+","+leeds, "2024", "E05000001", "2024", "E05000002"): atlas.ErrAmbiguous,
		"": atlas.ErrInvalidInput,
	} {
		c := stubClient(t, func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.URL.Path == "/v1/places":
				writePage(w, `{"query":{"value":"Leeds"},"candidates":[`+candidates+`]}`, "")
			case r.URL.Query().Get("place") == "ward/E05000001":
				writePage(w, `{"answer":{"value":7}}`, "")
			default:
				w.WriteHeader(http.StatusBadRequest)
				fmt.Fprint(w, `{"title":"Invalid Query"}`)
			}
		})
		v, _, err := c.Value(t.Context(), atlas.ValueQuery{Measure: "m", Place: "Leeds", Geography: "ward"})
		require.ErrorIs(t, err, want)
		assert.Equal(t, want == nil, v.Value == 7)
	}
}

func TestABreakdownKeepsEachSeriesOwnProblem(t *testing.T) {
	c := clientReturning(t, `{"breakdown":[
		{"dimensions":{"party":{"member":"lab","label":"Labour"}},"datasetId":"general-election","data":{"series":[{"period":"2024","areaCode":"a","value":0}]}},
		{"dimensions":{"party":{"member":"snp","label":"SNP"}},"problem":{"status":404,"title":"Not Found","detail":"None."}}]}`)
	q := atlas.SeriesQuery{Measure: "m"}
	parts, _, err := c.SeriesBreakdown(t.Context(), q)
	require.NoError(t, err)
	require.Len(t, parts, 2)
	assert.Equal(t, atlas.Breakdown[[]atlas.Observation]{
		Members: map[string]atlas.Member{"party": {Code: "lab", Label: "Labour"}}, Dataset: "general-election",
		Result: []atlas.Observation{{AreaCode: "a", Period: "2024"}},
	}, parts[0])
	assert.ErrorIs(t, parts[1].Err, atlas.ErrNotFound)
	assert.EqualError(t, parts[1].Err, "GET http://odd.invalid/v1/data/m/series: 404 Not Found: None")
	assert.ErrorIs(t, errorOf(c.Series(t.Context(), q)), atlas.ErrAmbiguous)
}

func TestASeriesOnAnotherRelease(t *testing.T) {
	q := atlas.SeriesQuery{Measure: "m"}
	series, _, err := clientReturning(t, `{"areaCode":"a","breakdown":null,"series":[{"period":"2011","value":3}]}`).Series(t.Context(), q)
	require.NoError(t, err)
	assert.Equal(t, []atlas.Observation{{AreaCode: "a", Period: "2011", Value: 3}}, series)

	err = errorOf(clientReturning(t, `{"status":"not-comparable","reason":"No reviewed conversion."}`).Series(t.Context(), q))
	require.ErrorIs(t, err, atlas.ErrNotFound)
	assert.ErrorContains(t, err, "No reviewed conversion")
}

func TestFieldsThatTheMockLeavesOut(t *testing.T) {
	analyses, _, err := clientReturning(t, `{"analysisGeographies":[{"conversion":{"id":"p","method":"relationship-path"}}]}`).Analyses(t.Context(), atlas.AnalysisQuery{})
	require.NoError(t, err)
	assert.Equal(t, []atlas.Analysis{{Path: "p"}}, analyses)

	area, _, err := clientReturning(t, `{"postcodes":{"live":3,"terminated":2,"largeUser":1}}`).
		DescribeArea(t.Context(), atlas.AreaDescriptionQuery{Area: atlas.AreaID{Geography: "ward", Code: "a"}})
	require.NoError(t, err)
	assert.Equal(t, &atlas.PostcodeCounts{Live: 3, Terminated: 2}, area.Postcodes)

	diff, _, err := clientReturning(t, `{"summary":{"changedExtentCount":4},"continuity":{"status":"available",
		"changedExtent":[{"code":"a","relation":"changed","widestDifferenceM":80,"fromShare":0.9,"toShare":1}]}}`).
		CompareBoundaryReleases(t.Context(), atlas.BoundaryComparisonQuery{To: "2024"})
	require.NoError(t, err)
	assert.Equal(t, atlas.BoundaryComparison{
		ExtentsCompared: true, ChangedCount: 4,
		Changed: []atlas.ExtentChange{{Code: "a", Relation: "changed", WidestDifference: 80, ShareOfFrom: 0.9, ShareOfTo: 1}},
	}, diff)
}

func TestASeriesFileIsCheckedAgainstItsETag(t *testing.T) {
	sum := sha256.Sum256([]byte("a,b\n"))
	tag := `"sha256-` + base64.RawURLEncoding.EncodeToString(sum[:])
	for _, tc := range []struct {
		etag, body string
		want       error
	}{
		{tag + `"`, "a,b\n", nil},
		{"W/" + tag + `-gzip"`, "a,b\n", nil},
		{tag + `"`, "a,c\n", atlas.ErrCorrupt},
		{`"other"`, "a,c\n", nil},
	} {
		var got bytes.Buffer
		_, err := stubClient(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Etag", tc.etag)
			fmt.Fprint(w, tc.body)
		}).DownloadSeries(t.Context(), atlas.SeriesFileQuery{Measure: "m", Format: atlas.CSV}, &got, atlas.DownloadOptions{})
		require.ErrorIs(t, err, tc.want)
		assert.Equal(t, tc.body, got.String())
	}
}

func rigMapFile(href, content string) atlas.File {
	return atlas.File{Href: href, Format: atlas.GeoParquet, Bytes: int64(len(content)), ContentHash: fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content)))}
}

func TestAMapFileOnAnotherOriginIsFetchedWithoutCredentials(t *testing.T) {
	var hosts []string
	c := stubClient(t, func(w http.ResponseWriter, r *http.Request) {
		hosts = append(hosts, r.URL.Host)
		assert.NotContains(t, fmt.Sprint(r.Header), "secret-key")
		fmt.Fprint(w, "tiles")
	}, atlas.WithAPIKey("secret-key"))
	_, err := c.Download(t.Context(), rigMapFile("https://cdn.invalid/ward.pmtiles", "tiles"), io.Discard, atlas.DownloadOptions{})
	require.NoError(t, err)
	assert.Equal(t, []string{"cdn.invalid"}, hosts)
}

func TestOutlineFilesHaveLongerToBegin(t *testing.T) {
	for href, patient := range map[string]bool{"/v1/map-resources/lsoa/2021/features?tier=low": true, "/v1/exports/x": false} {
		synctest.Test(t, func(t *testing.T) {
			c, err := atlas.NewClient(atlas.WithBaseURL("http://odd.invalid/v1"), atlas.WithRetries(0),
				atlas.WithBaseTransport(roundTripFunc(func(r *http.Request) (*http.Response, error) {
					select {
					case <-time.After(100 * time.Second): // behind three others
						return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader("PAR1"))}, nil
					case <-r.Context().Done():
						return nil, r.Context().Err()
					}
				})))
			require.NoError(t, err)
			_, err = c.Download(t.Context(), rigMapFile(href, "PAR1"), io.Discard, atlas.DownloadOptions{})
			assert.Equal(t, patient, err == nil, "%s: %v", href, err)
		})
	}
}
