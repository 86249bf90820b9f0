// Package grid converts between WGS 84 and the British and Irish national grids.
//
// It uses the seven-parameter transformations that EPSG publishes, which are good to
// a metre or two, and the transverse Mercator series of Krüger.
package grid

import (
	"math"

	"github.com/paulmach/orb"
)

// A Grid is a transverse Mercator projection on a national datum. Its points are
// easting and northing, in metres.
type Grid struct {
	CRS            string
	Transformation Transformation
	Bound          orb.Bound // of the points that the service accepts

	ellipsoid   ellipsoid
	toWGS84     helmert
	scale       float64   // on the central meridian
	trueOrigin  orb.Point // in degrees
	falseOrigin orb.Point // the grid position of the true origin
}

// A Transformation names the published operation from a grid's datum to WGS 84.
type Transformation struct {
	Name      string  `json:"name"`
	EPSG      string  `json:"epsg"`
	AccuracyM float64 `json:"accuracyM"`
	AreaOfUse string  `json:"areaOfUse"`
}

// British returns the Ordnance Survey National Grid.
func British() Grid {
	return Grid{
		CRS: "EPSG:27700",
		Transformation: Transformation{
			Name: "OSGB36 to WGS 84 (6)", EPSG: "EPSG:1314", AccuracyM: 2,
			AreaOfUse: "Great Britain and the Isle of Man",
		},
		Bound:     orb.Bound{Min: orb.Point{-100_000, -100_000}, Max: orb.Point{900_000, 1_400_000}},
		ellipsoid: ellipsoid{radius: 6_377_563.396, flattening: 1 / 299.3249646},
		toWGS84: helmert{
			shift: vector{x: 446.448, y: -125.157, z: 542.06}, rotation: vector{x: 0.15, y: 0.247, z: 0.842},
			scalePPM: -20.489,
		},
		scale:       0.9996012717,
		trueOrigin:  orb.Point{-2, 49},
		falseOrigin: orb.Point{400_000, -100_000},
	}
}

// Irish returns the Irish Grid.
func Irish() Grid {
	return Grid{
		CRS: "EPSG:29902",
		Transformation: Transformation{
			Name: "TM65 to WGS 84 (2)", EPSG: "EPSG:1641", AccuracyM: 1, AreaOfUse: "The island of Ireland",
		},
		Bound:     orb.Bound{Min: orb.Point{-100_000, 0}, Max: orb.Point{500_000, 600_000}},
		ellipsoid: ellipsoid{radius: 6_377_340.189, flattening: 1 / 299.3249646},
		toWGS84: helmert{
			shift: vector{x: 482.5, y: -130.6, z: 564.6}, rotation: vector{x: -1.042, y: -0.214, z: -0.631},
			scalePPM: 8.15,
		},
		scale:       1.000035,
		trueOrigin:  orb.Point{-8, 53.5},
		falseOrigin: orb.Point{200_000, 250_000},
	}
}

// FromWGS84 returns the grid position of a longitude and latitude.
func (g Grid) FromWGS84(p orb.Point) orb.Point {
	wgs84 := ellipsoid{radius: 6_378_137, flattening: 1 / 298.257223563}
	local := g.ellipsoid.geodetic(g.toWGS84.invert(wgs84.cartesian(p)))
	at := g.ellipsoid.mercator(local.Lon()-g.trueOrigin.Lon(), local.Lat())
	origin := g.ellipsoid.mercator(0, g.trueOrigin.Lat())
	return orb.Point{g.falseOrigin.X() + g.scale*at.X(), g.falseOrigin.Y() + g.scale*(at.Y()-origin.Y())}
}

// ToWGS84 returns the longitude and latitude of a position within g.Bound. It inverts
// [Grid.FromWGS84] by iteration, so the two cannot disagree.
func (g Grid) ToWGS84(at orb.Point) orb.Point {
	const metresPerDegree, closeEnough, mostSteps = 111_320, 1e-4, 50
	p := g.trueOrigin
	for range mostSteps {
		got := g.FromWGS84(p)
		east, north := at.X()-got.X(), at.Y()-got.Y()
		if math.Hypot(east, north) < closeEnough {
			break
		}
		p = orb.Point{p.Lon() + east/metresPerDegree/math.Cos(p.Lat()*degree), p.Lat() + north/metresPerDegree}
	}
	return p
}

const degree = math.Pi / 180

type vector struct{ x, y, z float64 }

// A helmert is a change of datum, in the position vector convention.
type helmert struct {
	shift    vector  // in metres
	rotation vector  // in seconds of arc
	scalePPM float64 // in parts per million
}

// invert undoes the change.
func (h helmert) invert(v vector) vector {
	const second = degree / 3600
	scale, r := 1+h.scalePPM/1e6, vector{x: h.rotation.x * second, y: h.rotation.y * second, z: h.rotation.z * second}
	v = vector{x: (v.x - h.shift.x) / scale, y: (v.y - h.shift.y) / scale, z: (v.z - h.shift.z) / scale}
	return vector{x: v.x + r.z*v.y - r.y*v.z, y: v.y - r.z*v.x + r.x*v.z, z: v.z + r.y*v.x - r.x*v.y}
}

type ellipsoid struct{ radius, flattening float64 }

func (e ellipsoid) eccentricitySquared() float64 { return e.flattening * (2 - e.flattening) }

// cartesian returns the earth-centred position of a point on the surface.
func (e ellipsoid) cartesian(p orb.Point) vector {
	sinLat, cosLat := math.Sincos(p.Lat() * degree)
	sinLon, cosLon := math.Sincos(p.Lon() * degree)
	normal := e.radius / math.Sqrt(1-e.eccentricitySquared()*sinLat*sinLat)
	return vector{
		x: normal * cosLat * cosLon, y: normal * cosLat * sinLon, z: normal * (1 - e.eccentricitySquared()) * sinLat,
	}
}

// geodetic returns the longitude and latitude of a position near the surface, by Bowring's formula.
func (e ellipsoid) geodetic(v vector) orb.Point {
	e2, fromAxis := e.eccentricitySquared(), math.Hypot(v.x, v.y)
	sin, cos := math.Sincos(math.Atan2(v.z, fromAxis*(1-e.flattening)))
	lat := math.Atan2(v.z+e2*e.radius/(1-e.flattening)*sin*sin*sin, fromAxis-e2*e.radius*cos*cos*cos)
	return orb.Point{math.Atan2(v.y, v.x) / degree, lat / degree}
}

// mercator projects a latitude, and a longitude from the central meridian, at a scale of 1.
func (e ellipsoid) mercator(lon, lat float64) orb.Point {
	n, eccentricity := e.flattening/(2-e.flattening), math.Sqrt(e.eccentricitySquared())
	sinLat := math.Sin(lat * degree)
	conformal := math.Sinh(math.Atanh(sinLat) - eccentricity*math.Atanh(eccentricity*sinLat))
	xi := math.Atan2(conformal, math.Cos(lon*degree))
	eta := math.Atanh(math.Sin(lon*degree) / math.Hypot(1, conformal))
	x, y := eta, xi
	for i, alpha := range []float64{n/2 - 2*n*n/3 + 5*n*n*n/16, 13*n*n/48 - 3*n*n*n/5, 61 * n * n * n / 240} {
		k := float64(2 * (i + 1))
		x += alpha * math.Cos(k*xi) * math.Sinh(k*eta)
		y += alpha * math.Sin(k*xi) * math.Cosh(k*eta)
	}
	rectifying := e.radius / (1 + n) * (1 + n*n/4)
	return orb.Point{rectifying * x, rectifying * y}
}
