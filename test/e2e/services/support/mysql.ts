/** The declared MySQL container, on a volume and a port of its own. */
import { mkdirSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import path from "node:path";
import type { Declared } from "../../../../cli/render/declare";
import { capture, type CaptureOptions, type Output } from "../../../../sandbox/system/process";
import { Container, Image } from "./container";
import { containerOf } from "./kubelet";
import { freePort, install } from "./servers";

export interface Passwords {
  root: string;
  app: string;
}

export class Mysql {
  readonly image: Image;
  readonly volume: string;
  readonly scratch: string;

  static async create(declared: Declared[]): Promise<Mysql> {
    return new Mysql(declared, await install("mysql"), await freePort());
  }

  private constructor(
    private readonly declared: Declared[],
    readonly packages: string,
    readonly port: number,
  ) {
    this.image = new Image(["bash", "sh", "rm", "mv", "mysqld", "mysql", "mysqladmin"], packages);
    const { root } = this.image;
    this.volume = path.join(root, "volume");
    this.scratch = path.join(root, "scratch");
    mkdirSync(path.join(this.volume, "lost+found"), { recursive: true });
    mkdirSync(this.scratch);
    // In place of the image's /etc/my.cnf.
    const address = [`port=${port}`, `socket=${root}/mysql.sock`];
    const server = [
      "bind-address=127.0.0.1",
      `pid-file=${root}/mysqld.pid`,
      "skip-name-resolve",
      `user=${userInfo().username}`,
    ];
    writeFileSync(
      path.join(root, "my.cnf"),
      ["[client]", ...address, "[mysqld]", ...address, ...server, ""].join("\n"),
    );
  }

  container({ root, app }: Passwords): Container {
    return new Container(containerOf(this.declared, "mysql"), this.image, {
      secrets: { "mysql-root-password": root, "mysql-password": app },
      env: { MYSQL_HOME: this.image.root, MYSQL_VOLUME: this.volume, MYSQL_SCRATCH: this.scratch },
    });
  }

  /** Root has only the socket, and the app only TCP. */
  query(account: keyof Passwords, password: string, sql: string, options: CaptureOptions = {}): Promise<Output> {
    const login = account === "root" ? ["-u", "root"] : ["-u", "clawmanager", "-h", "127.0.0.1"];
    const env = { MYSQL_HOME: this.image.root, MYSQL_PWD: password };
    const args = [...login, "--batch", "--skip-column-names", "-e", sql, "clawmanager"];
    return capture(path.join(this.packages, "mysql"), args, { ...options, env });
  }
}
