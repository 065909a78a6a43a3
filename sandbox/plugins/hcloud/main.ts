import { serve } from "../protocol/serve";
import { hcloudProvider } from "./provider";

serve(hcloudProvider());
