package main

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	atlas "github.com/atlasgo/atlas-go"
)

func TestAChoiceFarFromAllOthersIsGivenExamples(t *testing.T) {
	e := &atlas.ChoiceError{Subject: "ward", Field: "place", Given: "nowhere"}
	for code := range 1200 {
		e.Choices = append(e.Choices, strconv.Itoa(code))
	}
	assert.Equal(t, []string{"Choose from 1,200, such as 0, 1, 2"}, hintsFor(explainChoice(e)))
}
