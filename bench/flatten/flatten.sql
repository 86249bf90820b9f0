-- What atlas flatten does, but for verifying the files. The benchmark first sets
-- the variables periods and tables to the distinct files of each layout, and
-- makes the table lookups of the file that names the areas of each geography.
SET VARIABLE names = (SELECT list(DISTINCT path) FROM lookups);
CREATE TABLE names AS
SELECT l.geography, l.codeYear, n.code AS areaCode, n.name AS areaName
FROM read_csv(getvariable('names'), filename = true, all_varchar = true) n JOIN lookups l ON l.path = n.filename;

CREATE TABLE units AS
SELECT m.id AS measure, m.unit FROM (SELECT unnest(data) AS m FROM read_json('measures.json',
  columns = {data: 'STRUCT(id VARCHAR, unit VARCHAR)[]'}));

CREATE MACRO series(key) AS {
  measure: key ->> 0,
  dimensions: nullif(array_to_string([m[1] || '=' || m[2] FOR m IN (key -> 1)::VARCHAR[][]], ';'), '')
};

COPY (
  WITH periods AS (
    SELECT series(measureId) AS s, sourceGeography AS g, unnest(periods) AS p
    FROM read_json(getvariable('periods'), maximum_object_size = 33554432, columns = {
      measureId: 'VARCHAR', sourceGeography: 'STRUCT(type VARCHAR, boundaryYear INT)',
      periods: 'STRUCT(period VARCHAR, records STRUCT(areaCode VARCHAR, value DOUBLE, category VARCHAR,
        status VARCHAR, confidenceInterval STRUCT(lower DOUBLE, upper DOUBLE))[])[]'})
  ), records AS (
    SELECT s, g, p.period, unnest(p.records) AS r FROM periods
  ), tables AS (
    SELECT [series(key) FOR key IN measures] AS columns, sourceGeography AS g, period, records
    FROM read_json(getvariable('tables'), columns = {
      measures: 'VARCHAR[]', sourceGeography: 'STRUCT(type VARCHAR, boundaryYear INT)',
      period: 'VARCHAR', records: 'VARCHAR[][]'})
  ), cells AS (
    SELECT unnest(columns) AS s, g, period, r[1] AS areaCode, unnest(r[2:]) AS cell
    FROM (SELECT columns, g, period, unnest(records) AS r FROM tables)
  ), figures AS (
    SELECT s.measure, s.dimensions, g.type AS geography, g.boundaryYear AS codeYear, r.areaCode, period, r.value,
      r.category, r.status, r.confidenceInterval.lower AS lowerBound, r.confidenceInterval.upper AS upperBound
    FROM records
    UNION ALL
    SELECT s.measure, s.dimensions, g.type, g.boundaryYear, areaCode, period, cell::DOUBLE, NULL, 'observed', NULL, NULL
    FROM cells WHERE cell IS NOT NULL
  )
  SELECT measure, dimensions, geography, codeYear, areaCode, areaName, period, value, category, unit, status,
    lowerBound, upperBound
  FROM figures LEFT JOIN names USING (geography, codeYear, areaCode) LEFT JOIN units USING (measure)
) TO '../duckdb.parquet';
