import { serve } from "../serve";
import { hcloudProvider } from "./provider";

serve(hcloudProvider());
