import { serve } from "../protocol/serve";
import { tlsProvider } from "./provider";

serve(tlsProvider);
