package mockserver_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/mockserver"
)

// BenchmarkFixtures loads each kind of entry into the service catalogue, at two sizes.
func BenchmarkFixtures(b *testing.B) {
	ward := func(i int) string { return fmt.Sprintf("E059%05d", i) }
	figure := func(f *mockserver.Fixtures, i int, measure, period string) {
		f.Observations = append(f.Observations, mockserver.ObservationFixture{
			Measure: measure, Geography: "ward", Period: period, Unit: "people", Values: map[string]float64{ward(i): 1},
		})
	}
	for _, kind := range []struct {
		name string
		add  func(f *mockserver.Fixtures, i int) // to the ward that each entry has
	}{
		{name: "wards", add: func(*mockserver.Fixtures, int) {}},
		{name: "observations", add: func(f *mockserver.Fixtures, i int) { figure(f, i, "population", "2022") }},
		{name: "periods", add: func(f *mockserver.Fixtures,
			i int) {
			figure(f, i, "population", fmt.Sprint("day-", i))
		}},
		{name: "measures", add: func(f *mockserver.Fixtures, i int) { figure(f, i, fmt.Sprint("own-", i), "2022") }},
		{name: "postcodes", add: func(f *mockserver.Fixtures, i int) {
			f.Postcodes = append(f.Postcodes, mockserver.PostcodeFixture{
				Postcode: fmt.Sprintf("M%d %d%c%c", i/1000, i%10, 'A'+i/10%10, 'A'+i/100%10),
				Areas:    map[string]string{"ward": ward(i)},
			})
		}},
		{name: "crosswalks", add: func(f *mockserver.Fixtures, i int) {
			f.Crosswalks = append(f.Crosswalks, mockserver.CrosswalkFixture{
				From: "ward", To: "localAuthority",
				Rows: []mockserver.CrosswalkRow{{Source: ward(i), Target: "E08000003"}},
			})
		}},
		{name: "responses", add: func(f *mockserver.Fixtures, i int) {
			f.Responses = append(f.Responses,
				mockserver.ResponseFixture{Route: "/areas/ward/*/" + ward(i), Status: 500})
		}},
	} {
		for _, entries := range []int{1000, 10_000} {
			b.Run(fmt.Sprint(kind.name, "/", entries), func(b *testing.B) {
				var f mockserver.Fixtures
				for i := range entries {
					f.Areas = append(f.Areas, mockserver.AreaFixture{Geography: "ward", Code: ward(i), Name: "Test"})
					kind.add(&f, i)
				}
				load := func() {
					_, err := mockserver.New(mockserver.WithCatalogue(mockserver.Service), mockserver.WithFixtures(f))
					require.NoError(b, err)
				}
				load() // which also makes the catalogue's own areas and figures
				for b.Loop() {
					load()
				}
			})
		}
	}
}
