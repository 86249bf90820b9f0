package contract

import (
	"maps"
	"reflect"
	"slices"
	"strings"
)

// mayBeEmpty are the fields that a right answer can leave empty, although their tags do not say so.
var mayBeEmpty = []string{
	"Measure.Dimensions", "MeasureSeries.Dimensions", "Breakdown.Members", "Breakdown.Dataset",
	"Module.Requires", "Module.AddOns", "MapResource.MinZoom", "TileJSON.MinZoom",
	"JoinTable.AreasWithoutValue", "JoinedRows.Rejected", "JoinedRow.Row", "Tile.Z", "Tile.X", "Tile.Y",
	"LocationAreas.Missing", "LocationComparison.Added", "LocationComparison.Removed",
	"History.Lineage", "History.SameCode", "RelationshipCoverage.Uncovered", "NearArea.Distance",
	"BoundaryComparison.RemovedCount", "BoundaryComparison.AddedCount", "BoundaryComparison.ChangedCount",
	"BoundaryComparison.Removed", "BoundaryComparison.Added", "BoundaryComparison.Changed",
	"BoundaryComparison.Crosswalks", "Validation.TiedWith", "AreaRow.Parent",
	"AreaResult.Match", "AreaResult.Candidates", "AreaResult.FoundIn",
}

// emptyFields returns each "Type.Field" of a result that should be filled and is not. The client decodes
// leniently, so this is how a member that the server has renamed or dropped shows.
//
// Text must be there in every row. A number or a list can rightly be empty in some, so must be filled in one.
func emptyFields(result reflect.Value, rules []string) []string {
	filled := map[string]bool{}
	var visit func(v reflect.Value)
	visit = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.Pointer:
			visit(v.Elem())
		case reflect.Slice:
			for i := 0; i < v.Len() && v.Type().Elem().Kind() == reflect.Struct; i++ {
				visit(v.Index(i))
			}
		case reflect.Struct:
			owner, _, _ := strings.Cut(v.Type().Name(), "[")
			for field, value := range v.Fields() {
				name := owner + "." + field.Name
				if mustBeFilled(field, name, rules) {
					before, seen := filled[name]
					if value.Kind() == reflect.String {
						filled[name] = !isEmpty(value) && (before || !seen)
					} else {
						filled[name] = !isEmpty(value) || before
					}
				}
				if !value.IsZero() {
					visit(value)
				}
			}
		}
	}
	visit(result)
	maps.DeleteFunc(filled, func(_ string, isFilled bool) bool { return isFilled })
	return slices.Sorted(maps.Keys(filled))
}

func mustBeFilled(field reflect.StructField, name string, rules []string) bool {
	optional := strings.Contains(field.Tag.Get("json"), ",omit") ||
		!field.IsExported() || field.Type.Kind() == reflect.Bool || field.Type.Kind() == reflect.Interface ||
		slices.Contains(mayBeEmpty, name) || slices.Contains(rules, "?"+field.Name)
	return !optional || slices.Contains(rules, "+"+field.Name)
}

func isEmpty(v reflect.Value) bool {
	return v.IsZero() || ((v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.Len() == 0)
}
