import { serveJob } from "../../host/sandbox/helper_worker.ts";
import { publicOnly } from "../../media/public_address.ts";
import { readWebPage } from "../../media/web_page.ts";

serveJob((url: string) => readWebPage(url, publicOnly));
