import { serveJob } from "../../host/sandbox/helper_worker.ts";
import { decode } from "../../media/decode.ts";

serveJob(decode);
