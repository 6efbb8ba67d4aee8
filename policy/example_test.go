package policy_test

import (
	"fmt"
	"log"

	"github.com/camel-coord/camel-coord/policy"
)

func ExampleLayers() {
	defaults, err := policy.ParseSpec(`{"adaptive": {"routes": [{"provider": "groq", "model": "llama", "maxRequests": 30}]}}`)
	if err != nil {
		log.Fatal(err)
	}
	override, _ := policy.Preset("auto")
	layers := policy.Layers{defaults, override}
	if err := layers.Validate(); err != nil {
		log.Fatal(err)
	}
	fmt.Println(layers.For("groq", "llama").Adaptive.MaxRequests)
	fmt.Println(layers.For("groq", "qwen").Adaptive.MaxRequests)
	// Output:
	// 30
	// 100000
}
