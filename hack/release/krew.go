package main

import (
	"fmt"
	"net/url"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

const krewDescription = `Audits the load balancers, addresses, security groups, routes and disks that a
cluster has on vSphere with NSX-T or on AWS, says why each is kept or leaked,
and removes the leaks after showing its plan.
`

type krewPlugin struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Spec krewSpec `json:"spec"`
}

type krewSpec struct {
	Version          string         `json:"version"`
	Homepage         string         `json:"homepage"`
	ShortDescription string         `json:"shortDescription"`
	Description      string         `json:"description"`
	Platforms        []krewPlatform `json:"platforms"`
}

type krewPlatform struct {
	Selector metav1.LabelSelector `json:"selector"`
	URI      string               `json:"uri"`
	SHA256   string               `json:"sha256"`
	Files    []krewFile           `json:"files"`
	Bin      string               `json:"bin"`
}

type krewFile struct {
	From string `json:"from"`
	To   string `json:"to"`
}

func krewManifest(r release, downloads []download) ([]byte, error) {
	plugin := krewPlugin{
		TypeMeta: metav1.TypeMeta{APIVersion: "krew.googlecontainertools.github.com/v1alpha2", Kind: "Plugin"},
		Spec:     krewSpec{Version: r.version, Homepage: homepage, ShortDescription: summary, Description: krewDescription},
	}
	plugin.Metadata.Name = "mooring"
	for _, d := range downloads {
		program := d.platform.executable("mooring")
		plugin.Spec.Platforms = append(plugin.Spec.Platforms, krewPlatform{
			Selector: metav1.LabelSelector{MatchLabels: map[string]string{"os": d.platform.os, "arch": d.platform.arch}},
			URI:      homepage + "/releases/download/" + url.PathEscape(r.version) + "/" + url.PathEscape(d.name),
			SHA256:   d.sha256,
			Files:    []krewFile{{From: program, To: "."}, {From: "LICENSE", To: "."}},
			Bin:      program,
		})
	}
	manifest, err := yaml.Marshal(plugin)
	if err != nil {
		return nil, fmt.Errorf("write the krew manifest: %w", err)
	}
	return manifest, nil
}
