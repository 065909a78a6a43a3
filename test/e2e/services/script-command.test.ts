import { writeFileSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import fc from "fast-check";
import { scriptCommand } from "../../../plan/kubernetes/script";
import { expand } from "./support/kubelet";
import { scratchDirectory } from "./support/servers";

describe("a script as a container's command", () => {
  const variables = { NAME: "value" };

  it("is tested against a kubelet that does rewrite", () => {
    expect(expand("$(NAME) $$(NAME) $(OTHER) $$ $NAME $", variables)).to.equal("value $(NAME) $(OTHER) $ $NAME $");
  });

  it("reaches the shell as it was written", () => {
    const file = path.join(scratchDirectory(), "job.sh");
    const body = fc.string({ unit: fc.constantFrom("$", "$(NAME)", "(", ")", "{", "NAME", " ", "\n") });
    fc.assert(
      fc.property(body, (text) => {
        writeFileSync(file, `#!/bin/bash\n${text}`);
        const received = scriptCommand(file).map((word) => expand(word, variables));
        expect(received).to.deep.equal(["bash", "-c", `#!/bin/bash\n${text}`, "job"]);
      }),
      { numRuns: 500 },
    );
  });
});
