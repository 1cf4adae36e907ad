{{ list . "files/crds/hub/*" | include "lifeboat.crds" }}
